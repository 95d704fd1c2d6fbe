"""Expressions that LLVM or a GPU's assembler gets wrong, unless kjit writes them with care."""

import numpy as np
import pytest

NAN = np.nan
#: The type, an expression in `x`, the values of `x`, and the result.
CASES = [
    ("int32", "max(max(max(x[0], -x[1]), -x[2]), -x[3])", [1, 9, -5, 7], 5),
    ("int32", "min(min(min(x[0], -x[1]), -x[2]), -x[3])", [1, -9, 5, -7], -5),
    ("int32", "max(max(x[0], (x[1] - x[2]) - x[1]), x[3])", [1, 4, 9, 2], 2),
    ("int32", "abs(x[0]) < 0", [-(2**31)], 1),
    ("int64", "min(abs(x[0]), 0)", [-(2**63)], -(2**63)),
    ("int16", "x[0] * -2 < -2", [16384], 1),
    ("int16", "x[0] < 0 - x[1]", [22, -32768], 0),
    ("int16", "cuda.selp(min(x[0], 128) == 128, x[1], min(x[0], 128))", [1, 5], 1),
    ("int8", "int16(-(x[0] << x[1]))", [-29, 7], -128),
    ("float32", "max(min(x[0], 1.0), 0.0)", [NAN], 1),
    ("float32", "max(cuda.selp(x[0] < 1, x[0], float32(1)), 0.0)", [NAN], 1),
    ("float64", "uint32(min(x[0], 1.0))", [NAN], 1),
    ("float64", "y if (y := 1.0 if x[0] > 1 else x[0]) < 1 else 1.0", [NAN], 1),
    ("float32", "cuda.selp((y := cuda.selp(x[0] < 2, 2.0, x[0])) > 2, y, 2.0)", [NAN], 2),
    ("float64", "math.copysign(1, x[0] if x[0] < 0 else 0.0)", [-0.0], 1),
    ("float32", "math.copysign(1, x[0] if x[0] >= 0 else 0.0)", [-0.0], -1),
    ("float32", "math.copysign(1, x[0] if x[0] > 0 else 0.0)", [-0.0], 1),
    ("uint64", "x[0] << cuda.selp(x[1] == 2**32, uint64(1), uint64(2**32))", [5, 7], 0),
    ("float64", "max(float64(int32(x[1]) << int32(2**30)), min(1.0, x[0]))", [NAN, 3], 1),
    ("float32", "abs(x[0]) > -1", [NAN], 0),
    ("float32", "abs(x[0]) >= 0", [NAN], 0),
    ("float32", "-abs(x[0]) < 1", [NAN], 0),
    ("float32", "max(abs(x[0]), abs(x[1])) > -1", [NAN, NAN], 0),
    ("float32", "cuda.libdevice.fast_sinf(x[0]) < 2", [NAN], 0),
    ("float32", "math.exp2(x[0]) > -1", [NAN], 0),
]


@pytest.mark.parametrize(("dtype", "expression", "values", "wanted"), CASES)
def test_expression(kjit, opt, dtype, expression, values, wanted):
    source = f"""
        @cuda.jit(promotion="numpy")
        def k(rows, out):
            x = rows[cuda.threadIdx.x]
            out[cuda.threadIdx.x] = {expression}
    """
    out = np.zeros(2, np.int64)
    kjit.run(source, np.array([values] * 2, dtype), out, block=2, opt=opt)
    assert out.tolist() == [wanted] * 2


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_the_largest_of_negated_integers(kjit, opt, dtype):
    source = """
        @cuda.jit
        def deepest(x, out):
            i = cuda.grid(1)
            top = int32(1)
            for k in range(8):
                top = max(top, int32(-x[k, i]))
            out[i] = top
    """
    x, out = np.random.default_rng(0).integers(-50, 50, (8, 32), dtype), np.zeros(32, dtype)
    kjit.run(source, x, out, block=32, opt=opt)
    assert out.tolist() == np.maximum((-x).max(0), 1).tolist()


def test_an_integer_becomes_a_float16_in_a_packed_record(kjit, opt):
    source = """
        @cuda.jit
        def k(records, n):
            records[cuda.threadIdx.x].x = n[cuda.threadIdx.x]
    """
    records = np.zeros(1, [("a", "u1"), ("x", "f2")])
    kjit.run(source, records, np.array([107]), opt=opt)
    assert records["x"] == 107
