"""Calls of `math`, `cmath` and their ufuncs.

Devices differ in the last bits of most. So such a result is either rounded coarsely before it goes
on, or is stored in an argument that the oracle knows within a tolerance. No operand of one that is
stored may be a constant, for which the assembler could work out other bits than the GPU does.
"""

import numpy as np

from ..dtypes import BOOL, FLOAT32, FLOAT64, INT32, INT64, at_least_single, kind, part
from ..oracle import maths
from ..oracle.scalars import complex_type
from .scalars import Scalars
from .values import Array, DeadEnd, Scalar, Scope, constant

#: Their results, for a tame operand, are small enough to be rounded as they are.
_BOUNDED = "acos acosh arcsinh arctan asin asinh atan atan2 atanh cos erf erfc sin tanh".split()
#: They tell -0.0 from 0.0, which the oracle does not.
_SEE_ZERO_SIGNS = "atan2 gamma pow".split()


def _clamped(value: Scalar, limit: int) -> Scalar:
    """It is never NaN."""
    low, high = constant(-limit, value.dtype), constant(limit, value.dtype)
    return Scalar(f"min(max({value}, {low}), {high})", value.dtype)


def _without_negative_zero(value: Scalar) -> Scalar:
    return Scalar(f"({value} + {constant(0, value.dtype)})", value.dtype)


class Maths:
    def __init__(self, scalars: Scalars) -> None:
        self.scalars, self.dice = scalars, scalars.dice
        # Each brings hundreds of instructions for the driver to assemble.
        self._library_calls_left = 2
        scalars.sources |= {self.exact: 4 * self.dice.maths, self.rounded: 4 * self.dice.maths}

    def _call_library(self) -> None:
        if not self._library_calls_left:
            raise DeadEnd
        self._library_calls_left -= 1

    def _float_type(self, value: Scalar | Array) -> np.dtype:
        if kind(part(value.dtype)) == "f":
            return part(value.dtype)
        return self.dice.choice([dtype for dtype in self.dice.dtypes if kind(dtype) == "f"])

    def _float(self, value: Scalar) -> Scalar:
        return value.to(self._float_type(value))

    def exact(self, scope: Scope, depth: int) -> Scalar:
        dice, any_real = self.dice, self.scalars.any(scope, depth).real()
        x, way = self._float(any_real), dice.randrange(10)
        if way <= 3:
            name = dice.choice(maths.EXACT)
            operand = dice.choice([x, any_real])
            # Python refuses the root of a negative literal.
            text = f"math.{name}({operand.not_literal()})"
            return Scalar(text, maths.result_type(name, operand.dtype))
        if way <= 5:
            name, other = dice.choice(maths.EXACT_OF_TWO), self.scalars.any(scope, 0)
            if name == "copysign":
                # Builds may differ in the sign of a NaN.
                other = other.to(INT32)
            else:
                self._call_library()
            text = f"math.{name}({x.not_literal()}, {other.to(x.dtype)})"
            return Scalar(text, maths.result_type(name, x.dtype))
        a, b = (self.scalars.any(scope, 0).to(x.dtype) for _ in range(2))
        single = at_least_single(x.dtype)
        whole = FLOAT32 if x.dtype == FLOAT32 else FLOAT64
        forms = [
            (f"math.{dice.choice(['isnan', 'isinf', 'isfinite'])}({x})", BOOL),
            (f"cuda.fma({x}, {a}, {b})", x.dtype),
            (f"round({x})", INT64),
            (f"math.ldexp({x}, {self.scalars.exactly(scope, dice.randint(-3, 3))})", single),
            dice.choice([(f"math.frexp({x})[0]", single), (f"math.frexp({x})[1]", INT32)]),
            (f"math.modf({x})[{dice.randrange(2)}]", whole),
        ]
        return Scalar(*dice.choice(forms))

    def made_unknown(self, value: Scalar, unknown: Scalar) -> Scalar:
        value = self._float(value)
        return Scalar(f"({value} + {unknown.to(value.dtype)})", value.dtype)

    def near(self, operand: Scalar, other: Scalar) -> tuple[str, Scalar]:
        """A function's name, and a call of it whose last bits are open."""
        self._call_library()
        dice, x = self.dice, self._float(operand).not_literal()
        if operand.dtype.kind == "c" and dice.chance(0.3):
            return "abs", Scalar(f"abs({operand})", x.dtype)
        y = other.to(x.dtype)
        if dice.chance(0.6 if operand.dtype.kind == "c" else 0.1):
            name, dtype = dice.choice(maths.OF_COMPLEX), complex_type(x.dtype, y.dtype)
            real, imag = (_without_negative_zero(_clamped(each, 9)) for each in (x, y))
            text = f"cmath.{name}(complex({real}, {imag})).{dice.choice(['real', 'imag'])}"
            return "cmath", Scalar(text, part(dtype))
        name = dice.choice(maths.INEXACT + maths.INEXACT_OF_TWO * 2)
        if name in ("acos", "asin", "atanh"):
            x = Scalar(f"({x} / {constant(16, x.dtype)})", x.dtype)
        operands = [x, y] if name in maths.INEXACT_OF_TWO else [x]
        if name in _SEE_ZERO_SIGNS:
            operands = map(_without_negative_zero, operands)
        text = f"math.{name}({', '.join(map(str, operands))})"
        return name, Scalar(text, maths.result_type(name, x.dtype))

    def rounded(self, scope: Scope, depth: int) -> Scalar:
        name, value = self.near(self.scalars.any(scope, depth), self.scalars.any(scope, 0))
        if name not in _BOUNDED:
            value = _clamped(value, 16)
        scaled = f"{value} * {constant(self.dice.choice([2, 4]), value.dtype)}"
        if self.dice.chance(0.3):
            return Scalar(f"round({scaled})", INT64)
        return Scalar(f"np.rint({scaled})", value.dtype)

    def exact_ufunc(self, operand: Array) -> Array:
        a = operand.to(self._float_type(operand))
        name = self.dice.choice(["ceil", "floor", "isfinite", "isnan", "rint", "sqrt", "trunc"])
        return Array(f"np.{name}({a})", BOOL if name.startswith("is") else a.dtype, a.shape)

    def near_ufunc(self, operand: Array) -> tuple[str, Array]:
        self._call_library()
        a, name = operand.to(self._float_type(operand)), self.dice.choice(maths.INEXACT_UFUNCS)
        if operand.dtype.kind == "c" and self.dice.chance(0.5):
            return "abs", Array(f"np.abs({operand})", a.dtype, a.shape)
        return name, Array(f"np.{name}({a})", a.dtype, a.shape)

    def rounded_ufunc(self, operand: Array) -> Array:
        name, value = self.near_ufunc(operand)
        text = value if name in _BOUNDED else f"np.minimum(np.maximum({value}, -16), 16)"
        return Array(f"np.rint({text} * 4)", value.dtype, value.shape)
