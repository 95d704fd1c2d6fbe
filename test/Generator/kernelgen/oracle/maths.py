"""`math`, `cmath` and their ufuncs. The values come from the C library, in float64."""

import ctypes
import functools
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..dtypes import FLOAT16, FLOAT32, FLOAT64, INT32, INT64, UINT64, at_least_single, kind, part
from . import arrays, scalars
from .arrays import Array, converted, new, read
from .scalars import cast, dtype_of
from .unspecified import Unspecified

#: CUDA and glibc each state errors of up to about 10 units in the last place, for `gamma`.
_ULPS = 32

EXACT = "ceil fabs floor sqrt trunc".split()
EXACT_OF_TWO = "copysign fmod nextafter remainder".split()
INEXACT = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 gamma log log10
    log1p log2 sin sinh tan tanh""".split()
INEXACT_OF_TWO = "atan2 hypot pow".split()
INEXACT_UFUNCS = "arcsinh arctan cbrt cos exp expm1 log log1p sin tanh".split()
OF_COMPLEX = "asinh cos cosh exp log sin sinh sqrt tanh".split()
_KEEP_FLOAT16 = "ceil cos exp exp2 fabs floor log log10 log2 sin sqrt trunc".split()


def result_type(name: str, operand: np.dtype) -> np.dtype:
    """Of a function of `math` whose operands have one type."""
    if operand == FLOAT16 and name in _KEEP_FLOAT16:
        return FLOAT16
    if operand in (INT64, UINT64) and name in ("ceil", "floor", "trunc"):
        return operand
    return at_least_single(operand) if kind(operand) == "f" else FLOAT64


class Near:
    """A number or an array that is only known to lie between two others."""

    def __init__(self, least: Any, greatest: Any) -> None:
        self.ends = least, greatest

    def through(self, function: Callable[[Any], Any]) -> "Near":
        """`function` must never fall."""
        return Near(*map(function, self.ends))

    def settled(self) -> Any:
        least, greatest = (converted(read(end), FLOAT64) for end in self.ends)
        if not np.array_equal(least, greatest, equal_nan=True):
            raise Unspecified("a function's last bits")
        return self.ends[0]


class Bounds:
    """An argument that takes what is `Near`, and is never read."""

    def __init__(self, least: Array, greatest: Array) -> None:
        self._ends, self.shape = (least, greatest), least.shape

    def __setitem__(self, key: Any, value: Near) -> None:
        for array, end in zip(self._ends, value.ends, strict=True):
            array[key] = end


def _near(value: Any, dtype: np.dtype, size: Any = None) -> Near:
    """`value` is float64. The error is relative to `size`; 16-bit floats round from float32."""
    limits = np.finfo(at_least_single(dtype))
    error = np.abs(value if size is None else size) * (_ULPS * float(limits.eps))
    error = np.where(np.isfinite(error), error + float(limits.tiny), 0)[()]
    return Near(*(new(converted(end, dtype)) for end in (value - error, value + error)))


def _from_libm(name: str, arity: int, number: type = ctypes.c_double) -> Callable[..., float]:
    return ctypes.CFUNCTYPE(number, *[number] * arity)((name, ctypes.CDLL("libm.so.6")))


def _real_function(name: str) -> Callable[..., Any]:
    arity = 1 + (name in EXACT_OF_TWO + INEXACT_OF_TWO)
    in_float64 = _from_libm(name.replace("gamma", "tgamma"), arity)
    next_single = _from_libm("nextafterf", 2, ctypes.c_float)

    def call(*args: Any) -> Any:
        dtype = result_type(name, dtype_of(args[0]))
        if kind(dtype) != "f":
            return args[0]
        function = next_single if name == "nextafter" and dtype == FLOAT32 else in_float64
        value = np.float64(function(*(float(cast(arg, FLOAT64)) for arg in args)))
        return cast(value, dtype) if name in EXACT + EXACT_OF_TWO else _near(value, dtype)

    return call


def _complex_function(name: str) -> Callable[[Any], Any]:
    """Each part may be off by as much as the whole. A logarithm's error is also absolute."""

    def call(z: Any) -> SimpleNamespace:
        value = getattr(np, name.replace("asinh", "arcsinh"))(np.complex128(z))
        size, dtype = abs(value) + (name == "log"), part(dtype_of(z))
        if not np.isfinite(value):
            raise Unspecified("a function's last bits")
        return SimpleNamespace(
            real=_near(value.real, dtype, size), imag=_near(value.imag, dtype, size)
        )

    return call


def _ufunc(name: str) -> Callable[[Array], Near]:
    def call(array: Array) -> Near:
        values = read(array)
        return _near(getattr(np, name)(converted(values, FLOAT64)), values.dtype)

    return call


def _ldexp(x: Any, exponent: Any) -> Any:
    dtype = at_least_single(dtype_of(x))
    return scalars.product(cast(x, dtype), dtype.type(2.0 ** int(exponent)))


def _frexp(x: Any) -> tuple[Any, Any]:
    fraction, exponent = math.frexp(x)
    return cast(fraction, at_least_single(dtype_of(x))), cast(exponent, INT32)


def _modf(x: Any) -> tuple[Any, ...]:
    dtype = FLOAT32 if dtype_of(x) == FLOAT32 else FLOAT64
    return tuple(cast(each, dtype) for each in math.modf(x))


def _or_magnitude(of_real: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def call(x: Any) -> Any:
        dtype = dtype_of(x.values if type(x) is Array else x)
        if dtype.kind != "c":
            return of_real(x)
        wide = converted(read(x), np.complex128)
        return _near(np.hypot(wide.real, wide.imag), part(dtype))

    return call


def _limiting(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: a.through(lambda x: function(x, b)) if type(a) is Near else function(a, b)


def _rounding(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: x.through(function).settled() if type(x) is Near else function(x)


MATH = SimpleNamespace(
    **{name: _real_function(name) for name in EXACT + EXACT_OF_TWO + INEXACT + INEXACT_OF_TWO},
    frexp=_frexp,
    isfinite=math.isfinite,
    isinf=math.isinf,
    isnan=math.isnan,
    ldexp=_ldexp,
    modf=_modf,
)
CMATH = SimpleNamespace(**{name: _complex_function(name) for name in OF_COMPLEX})
#: What they add to `np`, or change there.
NUMPY = {name: _ufunc(name) for name in INEXACT_UFUNCS} | {
    "abs": _or_magnitude(arrays.NUMPY.abs),
    "maximum": _limiting(arrays.NUMPY.maximum),
    "minimum": _limiting(arrays.NUMPY.minimum),
    "rint": _rounding(arrays.NUMPY.rint),
}
BUILTINS = {
    "abs": _or_magnitude(scalars.absolute),
    "max": _limiting(functools.partial(scalars.extreme, ">")),
    "min": _limiting(functools.partial(scalars.extreme, "<")),
    "round": _rounding(lambda x: int(cast(np.rint(float(x)), INT64))),
}
