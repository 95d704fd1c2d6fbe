"""datetime64 and timedelta64, against NumPy."""

import numpy as np
import pytest
from elementwise import all_pairs, by_numpy, check

NAT = np.iinfo(np.int64).min
COUNTS = np.array([0, 1, -1, 7, -13, 59, 790, -4000, NAT])
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]


@pytest.mark.parametrize("units", ["D D", "Y M", "W h", "s ms", "ns m", "as fs"])
def test_arithmetic_across_units(kjit, opt, units):
    first, second = units.split()
    x, y = all_pairs(COUNTS)
    operands = {
        "d": x.view(f"M8[{first}]"),
        "e": y.view(f"M8[{second}]"),
        "s": x.view(f"m8[{first}]"),
        "t": y.view(f"m8[{second}]"),
    }
    texts = ["d - e", "d + t", "t + d", "d - t", "s + t", "s - t", "s / t", "s // t", "s % t"]
    texts += [f"{a} {symbol} {b}" for symbol in COMPARISONS for a, b in ("de", "st")]
    texts += ["-s", "+s", "abs(s)", "np.isnat(d)", "np.isfinite(s)", "np.maximum(d, e)"]
    texts += ["np.fmin(s, t)", "np.subtract(d, e)", "d.view(np.int64)", "s + 3", "d - 2", "s < 5"]
    check(kjit, opt, by_numpy(texts, **operands), **operands)


def test_scaling(kjit, opt):
    s, n = all_pairs(COUNTS.view("m8[s]"), np.array([0, 1, -1, 2, -7, 60]))
    x = np.resize([0.0, 0.5, -2.75, np.inf, np.nan, 1e-3, 3], len(s))
    texts = ["s * n", "n * s", "s / n", "s // n", "s * x", "x * s", "s / x", "s // x"]
    check(kjit, opt, by_numpy(texts, s=s, n=n, x=x), s=s, n=n, x=x)


def test_calendar(kjit, opt):
    counts = np.concatenate([np.arange(-800, 800), np.arange(-(10**6), 10**6, 997), [NAT]])
    operands = {f"in_{unit}": counts.view(f"M8[{unit}]") for unit in "YMWDh"}
    cases = {
        f"np.datetime64({name}, '{unit}')": values.astype(f"M8[{unit}]")
        for name, values in operands.items()
        for unit in "YMWDs"
    }
    cases |= by_numpy(["in_M - in_D", "in_Y + (in_h - in_W)", "in_Y < in_D"], **operands)
    check(kjit, opt, cases, **operands)


def test_constants_arguments_and_arrays(kjit, opt):
    source = """
        START = np.datetime64("2005-02-25T03:30")
        STEP = np.timedelta64(90, "m")

        @cuda.jit
        def k(days, out, gaps, moment, span):
            out[0] = START + STEP
            out[1] = moment + span
            out[2] = np.datetime64("NaT")
            out[3] = max(days[0], moment) if span > np.timedelta64(0, "s") else days[1]
            out[4:] = days + np.timedelta64(len(days), "h")
            gaps[:] = days - days[0]
    """
    days = np.array(["1999-12-31", "2024-02-29"], "M8[D]")
    out, gaps = np.zeros(6, "M8[s]"), np.zeros(2, "m8[h]")
    times = "datetime64[ms]:2010-01-02T03:04:05.678", "timedelta64[D]:-3"
    kjit.run(source, days, out, gaps, *times, opt=opt)
    assert out.astype(str).tolist() == [
        *("2005-02-25T05:00:00", "2009-12-30T03:04:05", "NaT", "2024-02-29T00:00:00"),
        *("1999-12-31T02:00:00", "2024-02-29T02:00:00"),
    ]
    assert (gaps == days - days[0]).all()


def test_reductions(kjit, opt):
    source = """
        @cuda.jit
        def k(spans, out):
            known = spans[:-1]
            out[:] = np.zeros(5, out.dtype)
            out[:4] = known.min(), known.max(), known.sum(), spans.max()
    """
    spans, out = COUNTS.view("m8[s]"), np.ones(5, "m8[s]")
    kjit.run(source, spans, out, opt=opt)
    assert out.view(int).tolist() == [-4000, 790, COUNTS[:-1].sum(), NAT, 0]


def test_an_output_of_times(kjit):
    path = kjit.write("@cuda.jit\ndef k(out): out[1] = np.timedelta64(2, 'W')")
    kjit("run", path, "--kernel=k", "--grid=1", "--block=1", "out:y.npy:timedelta64[D][2]")
    saved = np.load(kjit.folder / "y.npy")
    assert (saved.dtype, saved.astype(int).tolist()) == ("m8[D]", [0, 14])


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("d + d", "bad-operands"),
        ("s - d", "bad-operands"),
        ("d * 2", "bad-operands"),
        ("s + 1.5", "bad-operands"),
        ("-d", "bad-operands"),
        ("d < s", "bad-operands"),
        ("s + np.timedelta64(1, 'M')", "bad-time-conversion"),
        ("d + np.timedelta64(1, 'as')", "bad-time-conversion"),
        ("out[0] = s", "bad-time-conversion"),
        ("float32(s)", "bad-time-conversion"),
        ("math.sin(s)", "bad-argument"),
        ("np.sqrt(s)", "bad-argument"),
        ("np.datetime64('2005-02-30')", "bad-argument"),
        ("np.timedelta64(1, 'days')", "bad-argument"),
        ("out[0] = (s if out[0] else 1) > 0", "type-conflict"),
    ],
)
def test_refusals(kjit, statement, name):
    source = f"@cuda.jit\ndef k(d, s, out):\n    {statement}"
    error = kjit.compile_error(source, "void(NPDatetime('D'), NPTimedelta('s'), int64[:])")
    assert (error.name, error.source) == (name, statement)


def test_the_nan_functions_treat_nat_as_numpy_does(kjit):
    spans = np.array([3, "NaT", 5, 1], "m8[s]")
    totals, places = np.zeros(7, "m8[s]"), np.zeros(2, np.int64)
    source = """
        @cuda.jit
        def k(spans, totals, places):
            totals[0], totals[1], totals[2] = np.nansum(spans), np.nanmin(spans), np.nanmax(spans)
            totals[3:] = np.nancumsum(spans)
            places[0], places[1] = np.nanargmin(spans), np.nanargmax(spans)
    """
    kjit.run(source, spans, totals, places)
    wanted = [np.nansum(spans), np.nanmin(spans), np.nanmax(spans), *np.nancumsum(spans)]
    np.testing.assert_array_equal(totals, np.array(wanted))
    assert places.tolist() == [np.nanargmin(spans), np.nanargmax(spans)]
