"""Functions of real numbers that no instruction and no C library gives.

Under NumPy's promotion each works in its arguments' precision.
"""

import math

from numba import cuda

LOG2_E = 1 / math.log(2)


@cuda.jit(device=True)
def power_of_ten(exponent):
    """Of the exponent's size, with the roundings of NumPy's `round`."""
    power = 1.0
    for _ in range(abs(max(min(exponent, 309), -309))):
        power *= 10.0
    return power


@cuda.jit(device=True, promotion="numpy")
def logaddexp(x, y):
    gap = 0.0 if x == y else abs(x - y)
    return (x if x > y else y) + math.log1p(math.exp(-gap))


@cuda.jit(device=True, promotion="numpy")
def logaddexp2(x, y):
    if x == y:
        return x + 1
    return (x if x > y else y) + math.log1p(math.exp2(-abs(x - y))) * LOG2_E


@cuda.jit(device=True, promotion="numpy")
def heaviside(x, at_zero):
    if x == 0:
        return at_zero
    return x if math.isnan(x) else 1.0 if x > 0 else 0.0


@cuda.jit(device=True, promotion="numpy")
def sinc(x):
    angle = x * math.pi
    return math.sin(angle) / angle if x != 0 else 1.0


@cuda.jit(device=True)
def is_close(a, b, relative, absolute):
    """Of two real or two complex numbers."""
    if a == b:
        return True
    if math.isinf(a.real) or math.isinf(a.imag) or math.isinf(b.real) or math.isinf(b.imag):
        return False
    gap = abs(a - b)
    return gap <= relative * abs(a) or gap <= relative * abs(b) or gap <= absolute
