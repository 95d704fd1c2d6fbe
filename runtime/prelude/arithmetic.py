"""The arithmetic that is too long for one instruction.

Each is compiled only into kernels that need it. None may raise: they also run
inside array expressions. Literals are int64 and float64, so a function that
must stay in float32 takes its constants from its arguments.
"""

import math

from numba import cuda, float64, int64, uint64


@cuda.jit(device=True)
def repeated_product(base, exponent, one):
    """`base ** abs(exponent)`."""
    result = one
    count = uint64(abs(exponent))
    while count != 0:
        if count & 1:
            result *= base
        base *= base
        count >>= 1
    return result


@cuda.jit(device=True)
def whole_power(base, exponent, one):
    result = repeated_product(base, exponent, one)
    return one / result if exponent < 0 else result


@cuda.jit(device=True)
def float_whole_power(base, exponent, one):
    """Rounding errors double with each squaring, so `pow` takes the long ones."""
    if -0x10000 <= exponent <= 0x10000:
        return whole_power(base, exponent, one)
    return math.pow(float64(base), float64(exponent))


@cuda.jit(device=True)
def exact_power(base, exponent):
    """Multiplies while no product rounds, since a GPU's `pow` is not always exact."""
    factor = 1.0 / base if exponent < 0 else base
    exact = exponent >= 0 or cuda.fma(factor, base, -1.0) == 0
    result = 1.0
    count = uint64(abs(int64(exponent)))
    while exact and count > 0:
        if count & 1:
            product = result * factor
            exact = cuda.fma(result, factor, -product) == 0
            result = product
        count >>= 1
        if count > 0:
            square = factor * factor
            exact = exact and cuda.fma(factor, factor, -square) == 0
            factor = square
    return result if exact else math.pow(base, float(exponent))


@cuda.jit(device=True)
def truncated_quotient(x, y):
    """Of two integers, rounded toward zero as in C."""
    quotient = x // y
    return quotient + (quotient < 0 and quotient * y != x)


@cuda.jit(device=True)
def float_modulo(x, y):
    rest = math.fmod(x, y)
    if rest == 0:
        return math.copysign(rest, y)
    return rest + y if (rest < 0) != (y < 0) else rest


@cuda.jit(device=True)
def float_floor_divide(x, y):
    """Flooring `x / y` would be wrong where that rounds up to a whole number."""
    if y == 0:
        return x / y
    rest = math.fmod(x, y)
    quotient = (x - rest) / y
    if rest != 0 and (rest < 0) != (y < 0):
        quotient -= True
    if quotient == 0:
        return math.copysign(quotient, x / y)
    whole = math.floor(quotient)
    return whole + (quotient - whole > 0.5)


@cuda.jit(device=True)
def complex_divide(a, b):
    """Smith's method: scaling by the larger part avoids needless overflow."""
    if abs(b.real) >= abs(b.imag):
        ratio = b.imag / b.real
        scale = b.real + b.imag * ratio
        return complex((a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale)
    ratio = b.real / b.imag
    scale = b.real * ratio + b.imag
    return complex((a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale)
