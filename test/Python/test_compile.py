"""PTX for other programs."""

import math
import re

import pytest

from kjit import cuda, errors, types
from kjit.types import boolean, complex64, float32, float64, int32, int64, void


def add(x, y):
    return x + y


def waves(x, out):
    out[0] = math.sin(x[0]) / math.sqrt(x[1])


def parameters_of(ptx, name):
    return re.findall(rf"\.param (.*?) {name}_param_\d+(\[\d+\])?", ptx)


def test_a_kernel_takes_numbas_parameter_list():
    ptx, result = cuda.compile_ptx(waves, (float32[:], float32[::1]), cc=(8, 6))
    assert result == void and ".target sm_86" in ptx and ".visible .entry waves(" in ptx
    assert len(parameters_of(ptx, "waves")) == 14


def test_a_device_function_under_the_c_abi():
    ptx, result = cuda.compile(add, (int32, float32), abi_info={"abi_name": "plus"})
    assert result == float64 and ".target sm_75" in ptx
    assert re.search(r"\.visible \.func +\(\.param \.b64 func_retval0\) plus\(", ptx)
    assert parameters_of(ptx, "plus") == [(".b32", ""), (".b32", "")]
    ptx, _ = cuda.compile(add, (complex64, complex64))
    assert parameters_of(ptx, "add") == [(".align 4 .b8", "[8]")] * 2


def test_a_device_function_under_numbas_abi():
    ptx, result = cuda.compile_ptx(add, int32(int64, int64), device=True)
    assert result == int32
    assert re.search(r"\(\.param \.b32 func_retval0\) add\(", ptx)
    assert len(parameters_of(ptx, "add")) == 3 and re.search(r"\bst(\.global)?\.b32", ptx)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: 1, int64),
        (lambda x: None, void),
        (lambda x: (x[0], x[0] > 0), types.Tuple([float32, boolean])),
        (lambda x: x[:: x.size].sum(), float32),
    ],
)
def test_the_result_is_inferred(function, expected):
    assert cuda.compile(function, (float32[:],))[1] == expected


def test_numbas_types_give_numbas():
    numba = pytest.importorskip("numba")
    assert numba.int64 == cuda.compile(add, (numba.int32, numba.uint8))[1]


def test_fastmath_approximates_float32_in_callees_too():
    device = cuda.jit(device=True)(waves)
    signature = (float32[::1], float32[::1])
    exact, _ = cuda.compile_ptx(lambda x, out: device(x, out), signature)
    fast, _ = cuda.compile_ptx(lambda x, out: device(x, out), signature, fastmath=True)
    for operation in ("sin", "div", "sqrt"):
        assert f"{operation}.approx" in fast and f"{operation}.approx" not in exact


def test_limits_reach_the_ptx():
    signature = (float32[::1], float32[::1])
    ptx, _ = cuda.compile_ptx(waves, signature, launch_bounds=(128, 2, 4), cc=(9, 0))
    assert re.findall(r"^\.(m\w+ \d+)", ptx, re.M) == [
        "maxntid 128",
        "minnctapersm 2",
        "maxclusterrank 4",
    ]
    assert "maxclusterrank" not in cuda.compile_ptx(waves, signature, launch_bounds=(128, 2, 4))[0]
    assert ".maxnreg 32" in cuda.compile_ptx(waves, signature, max_registers=32)[0]


def test_the_current_device_has_a_target():
    assert ".target sm_" in cuda.compile_for_current_device(add, (int32, int32))[0]
    assert ".entry" in cuda.compile_ptx_for_current_device(waves, (float32[:], float32[:]))[0]


@pytest.mark.parametrize(("name", "symbol"), [("a.b c", "a_2Eb_20c"), ("2d", "kjit_2d")])
def test_any_name_gives_a_symbol(name, symbol):
    assert f" {symbol}(" in cuda.compile(add, (int32, int32), abi_info={"abi_name": name})[0]


def test_refusals():
    with pytest.raises(NotImplementedError, match="C ABI"):
        cuda.compile(waves, (float32[:], float32[:]), device=False)
    with pytest.raises(NotImplementedError, match="output='ptx'"):
        cuda.compile(add, (int32, int32), output="ltoir")
    with pytest.raises(errors.TypingError, match="cannot return"):
        cuda.compile_ptx(add, (int32, int32))
    with pytest.raises(errors.UnsupportedError, match="exported function"):
        cuda.compile(lambda x: x[1:], (int32[:],))


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (math.pow, "(int8, int16)", float32),
        (math.pow, "(uint8, int32)", float32),
        (math.pow, "(float32, uint16)", float32),
        (math.pow, "(int8, uint16)", float64),
        (math.pow, "(float32, int64)", float64),
        (math.copysign, "(int16, uint8)", float32),
        (math.fmod, "(uint16, uint16)", float64),
        (math.hypot, "(int8, int8)", float64),
    ],
)
def test_math_on_small_integers_has_numba_cudas_types(function, arguments, expected):
    assert cuda.compile(lambda x, y: function(x, y), arguments)[1] == expected


def test_a_literal_too_large_for_an_integer():
    with pytest.raises(errors.TypingError, match="integer-too-large"):
        cuda.compile(lambda: 1 << 200, ())
