"""`cmath`, with the results that C gives for infinities and NaNs.

Under NumPy's promotion each works in its argument's precision; `True` is
a 1 that widens no argument of `math`. The inverse functions use
Kahan's formulas, from "Branch Cuts for Complex Elementary Functions", and are
called only in double precision.
"""

import math

from numba import cuda

LN2 = math.log(2)
LN10 = math.log(10)
# Beyond it, 1 is nothing beside a number's square.
LARGE = 2.0**500


@cuda.jit(device=True, promotion="numpy")
def times_i(z):
    return complex(-z.imag, z.real)


@cuda.jit(device=True, promotion="numpy")
def by_i(z):
    return complex(z.imag, -z.real)


@cuda.jit(device=True, promotion="numpy")
def rect(r, phi):
    x, y = r * math.cos(phi), r * math.sin(phi)
    if phi == 0:
        y = 0.0 if math.isnan(r) else phi * math.copysign(True, r)
    elif not math.isfinite(phi):
        if r == 0:
            x = y = 0.0
        elif math.isinf(r):
            x = math.inf
    return complex(x, y)


@cuda.jit(device=True, promotion="numpy")
def sqrt(z):
    x, y = z.real, z.imag
    if math.isinf(y):
        return complex(abs(y), y)
    # Scaled so that the sum neither overflows nor is subnormal.
    is_big = max(abs(x), abs(y)) > 1
    scale = 2.0**-4 if is_big else 2.0**60
    a, b = abs(x) * scale, abs(y) * scale
    large = math.sqrt((a + math.hypot(a, b)) * 0.5) * (4.0 if is_big else 2.0**-30)
    small = abs(y) / (2 * large) if large != 0 else large
    if x < 0:
        large, small = small, large
    return complex(large, math.copysign(small, y))


@cuda.jit(device=True, promotion="numpy")
def exp(z):
    x, y = z.real, z.imag
    size = math.exp(x)
    real, imag = size * math.cos(y), size * math.sin(y)
    if y == 0:
        imag = y
    elif math.isinf(x) and not math.isfinite(y):
        real, imag = size, (math.nan if x > 0 else 0.0)
    elif math.isinf(size):
        root = math.exp(x * 0.5)
        real, imag = root * math.cos(y) * root, root * math.sin(y) * root
    return complex(real, imag)


@cuda.jit(device=True, promotion="numpy")
def exp2(z):
    return exp(complex(z.real * LN2, z.imag * LN2))


@cuda.jit(device=True, promotion="numpy")
def expm1(z):
    x, y = z.real, z.imag
    half = math.sin(y * 0.5)
    return complex(math.expm1(x) * math.cos(y) - 2 * half * half, math.exp(x) * math.sin(y))


@cuda.jit(device=True, promotion="numpy")
def log(z):
    a, b = abs(z.real), abs(z.imag)
    if a < b:
        a, b = b, a
    size = math.hypot(a, b)
    if 0.75 < size < 1.5:
        real = math.log1p((a - 1) * (a + 1) + b * b) * 0.5
    elif math.isinf(size):
        real = math.log(math.hypot(a * 0.5, b * 0.5)) + LN2
    elif size < 2.0**-120:
        real = math.log(math.hypot(a * 2.0**64, b * 2.0**64)) - 64 * LN2
    else:
        real = math.log(size)
    return complex(real, math.atan2(z.imag, z.real))


@cuda.jit(device=True, promotion="numpy")
def log2(z):
    w = log(z)
    return complex(w.real / LN2, w.imag / LN2)


@cuda.jit(device=True, promotion="numpy")
def log10(z):
    w = log(z)
    return complex(w.real / LN10, w.imag / LN10)


@cuda.jit(device=True, promotion="numpy")
def log1p(z):
    return log(complex(z.real + 1, z.imag))


@cuda.jit(device=True, promotion="numpy")
def power(z, w):
    if w == 0:
        return w + 1
    if z == 0:
        return z - z if w.real > 0 else z * math.nan
    size, angle = abs(z), math.atan2(z.imag, z.real)
    length, phase = math.pow(size, w.real), angle * w.real
    if w.imag != 0:
        length /= math.exp(angle * w.imag)
        phase += w.imag * math.log(size)
    return complex(length * math.cos(phase), length * math.sin(phase))


@cuda.jit(device=True, promotion="numpy")
def hyperbolic_products(x, even, odd):
    """`cosh(x) * even` and `sinh(x) * odd`, which may be finite where those alone are not."""
    size = math.cosh(x)
    if math.isinf(size):
        root = math.exp(abs(x) * 0.5)
        return root * 0.5 * even * root, math.copysign(root, x) * 0.5 * odd * root
    return size * even, math.sinh(x) * odd


@cuda.jit(device=True, promotion="numpy")
def cosh(z):
    x, y = z.real, z.imag
    real, imag = hyperbolic_products(x, math.cos(y), math.sin(y))
    if y == 0:
        imag = 0.0 if math.isnan(x) else y * math.copysign(True, x)
    elif not math.isfinite(y):
        if x == 0:
            imag = 0.0
        elif math.isinf(x):
            real = math.inf
    return complex(real, imag)


@cuda.jit(device=True, promotion="numpy")
def sinh(z):
    x, y = z.real, z.imag
    imag, real = hyperbolic_products(x, math.sin(y), math.cos(y))
    if y == 0:
        imag = y
    elif not math.isfinite(y) and (x == 0 or math.isinf(x)):
        real = abs(x)
    return complex(real, imag)


@cuda.jit(device=True, promotion="numpy")
def tanh(z):
    x, y = z.real, z.imag
    if math.isinf(x):
        zero = 0 * math.tan(y) if math.isfinite(y) else 0.0
        return complex(math.copysign(True, x), zero)
    if y == 0:
        return complex(math.tanh(x), y)
    s, t, sech = math.tanh(x), math.tan(y), 1 / math.cosh(x)
    scale = 1 + (s * t) * (s * t)
    return complex(s * (1 + t * t) / scale, t / scale * sech * sech)


@cuda.jit(device=True, promotion="numpy")
def cos(z):
    return cosh(times_i(z))


@cuda.jit(device=True, promotion="numpy")
def sin(z):
    return by_i(sinh(times_i(z)))


@cuda.jit(device=True, promotion="numpy")
def tan(z):
    return by_i(tanh(times_i(z)))


@cuda.jit(device=True)
def is_large(z):
    return abs(z.real) > LARGE or abs(z.imag) > LARGE


@cuda.jit(device=True)
def log_of_twice(z):
    return math.log(math.hypot(z.real * 0.5, z.imag * 0.5)) + 2 * LN2


@cuda.jit(device=True)
def acos(z):
    x, y = z.real, z.imag
    if is_large(z):
        size = log_of_twice(z)
        return complex(math.atan2(abs(y), x), size if math.isnan(y) else math.copysign(size, -y))
    if x == 0 and math.isnan(y):
        return complex(math.pi / 2, y)
    u, v = sqrt(complex(1 - x, -y)), sqrt(complex(1 + x, y))
    return complex(2 * math.atan2(u.real, v.real), math.asinh(v.real * u.imag - v.imag * u.real))


@cuda.jit(device=True)
def acosh(z):
    x, y = z.real, z.imag
    if is_large(z):
        return complex(log_of_twice(z), math.atan2(y, x))
    u, v = sqrt(complex(x - 1, y)), sqrt(complex(x + 1, y))
    return complex(math.asinh(u.real * v.real + u.imag * v.imag), 2 * math.atan2(u.imag, v.real))


@cuda.jit(device=True)
def asinh(z):
    x, y = z.real, z.imag
    if is_large(z):
        size = log_of_twice(z)
        return complex(size if math.isnan(x) else math.copysign(size, x), math.atan2(y, abs(x)))
    if math.isnan(x) and y == 0:
        return z
    u, v = sqrt(complex(1 + y, -x)), sqrt(complex(1 - y, x))
    return complex(
        math.asinh(u.real * v.imag - v.real * u.imag),
        math.atan2(y, u.real * v.real - u.imag * v.imag),
    )


@cuda.jit(device=True)
def atanh(z):
    x, y = abs(z.real), z.imag
    if is_large(z):
        size = math.hypot(x * 0.5, y * 0.5)
        real = 0.0 if math.isinf(size) else x / 4 / size / size
        imag = math.nan if math.isnan(abs(y) + size) else math.copysign(math.pi / 2, y)
    elif x == 1 and abs(y) < 1 / LARGE:
        real = (LN2 - math.log(abs(y))) / 2
        imag = y if y == 0 else math.copysign(math.pi / 4, y)
    else:
        real = x if x == 0 else math.log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4
        imag = math.atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2
    return complex(real if math.isnan(x) else math.copysign(real, z.real), imag)


@cuda.jit(device=True)
def asin(z):
    return by_i(asinh(times_i(z)))


@cuda.jit(device=True)
def atan(z):
    return by_i(atanh(times_i(z)))


@cuda.jit(device=True, promotion="numpy")
def sign(z):
    x, y = z.real, z.imag
    if math.isinf(x) != math.isinf(y):
        x = math.copysign(True, x) if math.isinf(x) else 0.0
        y = math.copysign(True, y) if math.isinf(y) else 0.0
    size = math.hypot(x, y)
    return complex(x / size, y / size) if size != 0 else complex(size, size)
