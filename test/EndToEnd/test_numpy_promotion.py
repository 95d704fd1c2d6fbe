"""`promotion="numpy"`."""

import numpy as np


def test_float32_stays_float32(kjit, opt):
    # Each would be 1 if it were computed in float64.
    source = """
        @cuda.jit(promotion="numpy")
        def narrow(x, out):
            big = x[0]
            out[0] = (big + 1.0) - big
            out[1] = (1 + big) - big
            out[2] = x[1] != 0.1
            out[3] = (math.fabs(big) + 1) - big
            out[4] = (max(big, 0) + 1) - big
            total = 0.0
            for i in range(3):
                total += big if i == 0 else 1
            out[5] = total - big
    """
    out = np.full(6, -1.0)
    kjit.run(source, np.array([2.0**24, 0.1], np.float32), out, opt=opt)
    assert out.tolist() == [0] * 6


def test_integers_wrap_in_their_own_type(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def square(x):
            return x * x

        @cuda.jit(promotion="numpy")
        def wrap(u, s, out):
            out[0] = u * 1664525 + 1013904223
            out[1] = s + s
            out[2] = -s
            out[3] = u << 4
            out[4] = s if s > 0 else 1000
            out[5] = square(s)
            out[6] = 200 + cuda.grid(1) + 200
    """
    out = np.zeros(7, np.int64)
    kjit.run(source, np.uint32(2**32 - 5), np.int8(-128), out, opt=opt)
    mixed = (-5 * 1664525 + 1013904223) % 2**32
    assert out.tolist() == [mixed, 0, -128, 2**32 - 80, 1000, 128 * 128, 400]


def test_an_integer_that_does_not_fit_raises(kjit, opt):
    source = """
        @cuda.jit(promotion="numpy")
        def add(x):
            x[0] = x[0] + x.size
    """
    error = kjit.run_error(source, np.zeros(300, np.uint8), opt=opt)
    assert "OverflowError: Python integer 300 out of bounds for uint8" in error.message
