"""Every operator and cast, on the edge values of every real type."""

import itertools
import re

import numpy as np
import pytest
import scalar_rules as rules
from scalar_rules import (
    BFLOAT16,
    BOOL,
    COMPARISONS,
    COMPLEXES,
    EDGE_COUNT,
    FLOATS,
    OPERATORS,
    REALS,
    edges,
    spelled,
)

from harness import signature_of

PARAMETERS = ", ".join(f"{dtype}_values" for dtype in REALS)
PAIRS = list(itertools.product(REALS, REALS))


def check_cases(kjit, opt, cases):
    """A case is an expression in `a_TYPE` and `b_TYPE`, and its value for two edges' numbers."""
    with np.errstate(all="ignore"):
        expected = [
            np.array([[value(i, j) for j in range(EDGE_COUNT)] for i in range(EDGE_COUNT)])
            for _, value in cases
        ]
    lines = [f"a_{dtype}, b_{dtype} = {dtype}_values[i], {dtype}_values[j]" for dtype in REALS]
    for number, ((text, _), wanted) in enumerate(zip(cases, expected, strict=True)):
        lines.append(f"{'floats' if wanted.dtype in FLOATS else 'whole'}[{number}, i, j] = {text}")
    source = f"@cuda.jit\ndef k(whole, floats, {PARAMETERS}):\n    i, j = cuda.grid(2)\n"
    source += "".join(f"    {line}\n" for line in lines)

    shape = (len(cases), EDGE_COUNT, EDGE_COUNT)
    whole, floats = np.zeros(shape, np.int64), np.zeros(shape)
    kjit.run(source, whole, floats, *map(edges, REALS), block=shape[1:], opt=opt)
    for (text, _), wanted, as_whole, as_float in zip(cases, expected, whole, floats, strict=True):
        if wanted.dtype in FLOATS:
            wanted = wanted.astype(float)
            np.testing.assert_array_equal(as_float, wanted, err_msg=text)
            assert (np.signbit(as_float) == np.signbit(wanted))[wanted == 0].all(), text
        else:
            np.testing.assert_array_equal(as_whole, wanted.astype(np.int64), err_msg=text)


def always(value):
    return lambda i, j: value


def of_one(function, dtype):
    values = edges(dtype)
    return lambda i, j: function(values[i])


def of_two(function, a, b):
    left, right = edges(a), edges(b)
    return lambda i, j: function(left[i], right[j])


def inferred_types(kjit, expressions):
    names = [*map(spelled, REALS), "complex64", "complex128"]
    parameters = ", ".join(f"a_{name}".replace("boolean", "bool") for name in names)
    source = f"@cuda.jit(device=True)\ndef probe(x): pass\n@cuda.jit\ndef k({parameters}):\n"
    source += "".join(f"    probe({text})\n" for text in expressions)
    module = kjit.compile(source, f"void({', '.join(names)})", kernel="k", emit="mlir")
    found = re.findall(r"kj\.call @probe.* : \((.*)\) ->", module)
    spellings = {"i1": "bool", "complex<f32>": "complex64", "complex<f64>": "complex128"}
    for prefix, name in (("si", "int"), ("ui", "uint"), ("f", "float")):
        spellings |= {f"{prefix}{bits}": f"{name}{bits}" for bits in (8, 16, 32, 64)}
    return {text: spellings[each] for text, each in zip(expressions, found, strict=True)}


@pytest.mark.parametrize("symbol", [*OPERATORS, *COMPARISONS])
@pytest.mark.slow
def test_binary_operator(kjit, opt, symbol):
    cases = [
        (f"a_{a} {symbol} b_{b}", of_two(lambda x, y: rules.apply(symbol, x, y), a, b))
        for a, b in PAIRS
        if rules.result_type(symbol, a, b) is not None
    ]
    check_cases(kjit, opt, cases)


@pytest.mark.parametrize("symbol", ["**", "+", "-", "*", "/", "==", "!="])
def test_inexact_operator(kjit, opt, symbol):
    """Powers of any two numbers, and the other operators where one is complex."""
    values = {
        "b": [1, 1, 1, 1],
        "u": [1, 2, 3, 7],
        "i": [1, 2, 3, 7],
        "c": [2, -1 + 0.5j, -2.5j, 0.75 + 3j],
    }
    types = [*REALS, *COMPLEXES]
    arrays = {t: np.array(values.get(t.kind, [1, 0.5, 2.25, 3]), t) for t in types}
    pairs = itertools.product(types, types)
    pairs = [pair for pair in pairs if symbol == "**" or set(pair) & set(COMPLEXES)]
    source = f"@cuda.jit\ndef k(out, {', '.join(f'a_{t}' for t in types)}):\n"
    source += "    i, j = cuda.grid(2)\n"
    for number, (a, b) in enumerate(pairs):
        source += f"    out[{number}, i, j] = a_{a}[i] {symbol} a_{b}[j]\n"
    out = np.zeros((len(pairs), 4, 4), complex)
    kjit.run(source, out, *arrays.values(), block=(4, 4), opt=opt)
    function = (OPERATORS | COMPARISONS).get(symbol, pow)
    for (a, b), got in zip(pairs, out, strict=True):
        wanted = [[function(x, y) for y in arrays[b].tolist()] for x in arrays[a].tolist()]
        is_double = {a.name, b.name} & {"float64", "complex128"}
        np.testing.assert_allclose(got, wanted, 1e-14 if is_double else 5e-6, err_msg=f"{a} {b}")


def after_departures(function, arguments, results):
    """The types of the results, where kjit does not take numba-cuda's."""
    first = arguments[0]
    if function in ("int", "round") and len(arguments) == 1:
        return [first if first == np.uint64 else np.dtype(np.int64)]
    if function == "float" and first == np.float16:
        return [np.dtype(np.float32)]
    if function in ("math.ceil", "math.floor", "math.trunc") and first in (np.int64, np.uint64):
        return [first]
    return results


def test_types_are_those_that_numba_cuda_infers(kjit):
    types = list(dict.fromkeys(key[-1] for key in rules.INFERRED))
    names = {dtype: f"a{number}" for number, dtype in enumerate(types)}
    lines = []
    for (function, *arguments), inferred in rules.INFERRED.items():
        results = after_departures(function, arguments, inferred)
        targets = [f"r{index}" for index in range(len(results))]
        lines.append(f"{', '.join(targets)} = {function}({', '.join(map(names.get, arguments))})")
        label = f"{function}({', '.join(map(str, arguments))}) is not"
        for target, dtype in zip(targets, results, strict=True):
            lines.append(f"if {target}.dtype != {names[dtype]}.dtype: print('{label} {dtype}')")
    source = f"import cmath, operator\n@cuda.jit\ndef k({', '.join(names.values())}):\n"
    source += "".join(f"    {line}\n" for line in lines)
    signature = signature_of(*(np.zeros((), dtype)[()] for dtype in types))
    module = kjit.compile(source, signature, emit="mlir", opt=0)
    assert len(lines) > 10000
    assert re.findall(r"kj\.print.*", module) == []


def test_other_result_types(kjit):
    by_type = {
        "bool": ["~a_bool", "not a_float32", "math.isnan(a_int8)", "a_bool and a_bool"],
        "int8": ["abs(a_int8)", "min(a_int8, a_int8)"],
        "int32": ["cuda.threadIdx.x", "cuda.gridDim.z", "cuda.laneid", "max(a_int32, a_uint8)"],
        "int64": [
            *("1", "cuda.grid(1)", "cuda.gridsize(1)", "round(a_float32)", "int(a_float32)"),
            *("-a_int8", "~a_int32", "-a_bool", "a_int32 if a_bool else a_uint32", "a_int8 ** 2"),
            *("int(a_int8)", "int(a_uint32)", "math.ceil(a_int64)"),
        ],
        "uint64": ["-a_uint8", "~a_uint32", "a_uint64 if a_bool else 0", "1 << 63"],
        "float32": [
            *("a_float32 ** 2", "a_float32 ** a_int64", "math.sqrt(a_float32)", "-a_float32"),
            *("float(a_float32)", "math.floor(a_float32)", "abs(a_complex64)", "a_complex64.imag"),
        ],
        "float64": [
            *("1.0", "a_float32 * 2", "a_float32 * 2.0", "math.sqrt(a_int8)", "float(a_int8)"),
            *("a_int32 if a_bool else a_float32", "math.ceil(a_int32)", "max(a_float32, 0)"),
            "a_int8 ** -2",
        ],
        "complex64": ["a_complex64 * a_float32", "complex(a_float32, a_float32)"],
        "complex128": ["a_complex64 * 2", "a_float32 * 1j", "complex(a_int8, a_int8)"],
    }
    expected = {text: name for name, texts in by_type.items() for text in texts}
    assert inferred_types(kjit, list(expected)) == expected


def test_casts(kjit, opt):
    cases = [
        (f"{spelled(to)}(a_{dtype})", of_one(lambda x, to=to: rules.cast(x, to), dtype))
        for dtype, to in PAIRS
    ]
    check_cases(kjit, opt, cases)


def test_unary_operators_widen_after_they_wrap(kjit, opt):
    cases = [("-a_bool", of_one(lambda x: np.int64(-int(x)), BOOL))]
    cases += [(f"-a_{dtype}", of_one(np.negative, dtype)) for dtype in REALS if dtype != BOOL]
    cases += [(f"~a_{dtype}", of_one(np.invert, dtype)) for dtype in REALS if dtype not in FLOATS]
    cases += [(f"+a_{dtype}", of_one(lambda x: x, dtype)) for dtype in REALS]
    cases += [(f"not a_{dtype}", of_one(np.logical_not, dtype)) for dtype in REALS]
    cases += [(f"abs(a_{dtype})", of_one(np.abs, dtype)) for dtype in REALS]
    cases += [
        (f"round(a_{dtype})", of_one(lambda x: rules.cast(np.rint(x), np.dtype("i8")), dtype))
        for dtype in FLOATS
    ]
    check_cases(kjit, opt, cases)


@pytest.mark.slow
def test_min_and_max(kjit, opt):
    def choose(function, x, y):
        dtype = np.result_type(x, y)
        both = [rules.cast(x, dtype), rules.cast(y, dtype)]
        if x.dtype not in FLOATS or y.dtype not in FLOATS:
            return function(both)
        numbers = [value for value in both if not np.isnan(value)] or both
        return function(numbers, key=lambda value: (value, not np.signbit(value)))

    cases = [
        (f"{f.__name__}(a_{a}, b_{b})", of_two(lambda x, y, f=f: choose(f, x, y), a, b))
        for f in (min, max)
        for a, b in PAIRS
        if a == b or BFLOAT16 not in (a, b)
    ]
    double = FLOATS[-1]
    cases += [("max(a_float64, b_float64, b_float64)", of_two(max, double, double))]
    cases += [("min((a_float64, b_float64))", of_two(min, double, double))]
    check_cases(kjit, opt, cases)


def test_a_constant_operand_changes_nothing(kjit, opt):
    constants = [0, 1, -1, 2, 3, -4, 64, 2**31, 2**63 - 1, -(2**63)]
    cases = [
        (
            f"a_{dtype} {symbol} ({constant})",
            of_one(lambda x, s=symbol, c=constant: rules.apply(s, x, np.int64(c)), dtype),
        )
        for dtype in map(np.dtype, ("int8", "uint32", "int64", "uint64"))
        for symbol in ("+", "*", "//", "%", "&", "<<", ">>", "<")
        for constant in constants
    ]
    check_cases(kjit, opt, cases)


def test_folding_agrees_with_run_time(kjit, opt):
    cases = [
        (
            f"{dtype}({x.item()}) {symbol} {dtype}({y.item()})",
            always(rules.apply(symbol, x, y)),
        )
        for dtype in map(np.dtype, ("int64", "uint64"))
        for symbol in ("-", "*", "//", "%", "<<", ">>")
        for x, y in itertools.product(edges(dtype)[[0, 6, 7, 8, 9]], repeat=2)
    ]
    check_cases(kjit, opt, cases)


def test_a_small_quotient_less_a_wide_number(kjit, opt):
    source = """
        @cuda.jit
        def less(x):
            i = cuda.threadIdx.x
            x[i] = (i * 1000) // 891 - x[i]
    """
    x = np.resize(np.array([0, 1, -1, 2**32, -(2**40)]), 70)
    expected = np.arange(70) * 1000 // 891 - x
    kjit.run(source, x, block=70, opt=opt)
    assert x.tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_min_and_max_skip_a_nan_beside_what_cannot_be_one(kjit, opt, dtype):
    source = """
        @cuda.jit
        def extremes(x, out, zero):
            out[0] = max(max(x.dtype.type(0), x[0] + x[1]), x[zero + 2])
            out[1] = min(min(x.dtype.type(0), x[0] - x[1]), x[zero + 3])
            out[2] = max(x.dtype.type(zero), x[4])
            out[3] = min(x[5], x.dtype.type(zero))
    """
    out = np.ones(4, dtype)
    kjit.run(source, np.full(6, np.nan, dtype), out, 0, opt=opt)
    assert out.tolist() == [0, 0, 0, 0]
