"""Expressions whose value is an array, and reductions of them."""

from dataclasses import dataclass

import numpy as np

from ..dtypes import BOOL, COMPLEX128, FLOAT64, HALVES, INT64, is_inexact
from ..oracle.scalars import COMPARISONS, OPERATORS, common_type
from .maths import Maths
from .values import Array, DeadEnd, Scalar, Scope, Shape, spelled
from .views import Views


@dataclass
class Want:
    """A shape, or else a length's text; and some views that have it."""

    shape: Shape | None
    length: str = ""
    views: tuple[Array, ...] = ()
    #: Operands are often taken from it, so that they overlap what is assigned.
    near: Array | None = None


def _common(a: Array, b: Array | Scalar) -> np.dtype:
    is_weak = isinstance(b, Scalar) and b.is_weak
    return common_type(a.dtype, b.dtype.type(1).item() if is_weak else b.dtype)


def _reduced(name: str, array: Array) -> np.dtype:
    if is_inexact(array.dtype) and name in ("sum", "cumsum", "min", "max"):
        return array.dtype
    return np.asarray(getattr(np, name)(np.ones(1, array.dtype))).dtype


class Arrays:
    def __init__(self, views: Views, maths: Maths) -> None:
        self.views, self.scalars, self.dice, self.maths = views, views.scalars, views.dice, maths
        #: Further weighted sources of arrays, which take a scope, a want and a depth.
        self.sources = {}

    def want(self, scope: Scope) -> Want:
        return self.want_within(scope, self.dice.pick(scope.arrays))

    def want_within(self, scope: Scope, base: Array) -> Want:
        if base.shape is not None:
            return Want(self.views.shape_within(base), near=base)
        length, views = self.views.alike(scope, base)
        return Want(None, length, tuple(views))

    def of(self, scope: Scope, want: Want, depth: int) -> Array:
        if depth <= 0:
            return self.dice.first_of({self._view: 12, self._new: 1}, scope, want, 0)
        choices = {
            self._view: 3,
            self._binary: 8,
            self._unary: 1,
            self._where: 1,
            self._converted: 1,
            self._reversed: 1,
            self._along_an_axis: 1,
            self._stored: 1,
            self._gathered: 0.4,
            self._new: 0.7,
            self._ufunc: 5 * self.dice.maths,
        }
        return self.dice.first_of(choices | self.sources, scope, want, depth - 1)

    def operand(self, scope: Scope, want: Want, depth: int) -> Array | Scalar:
        """Something that broadcasts to what is wanted."""
        dice = self.dice
        if dice.chance(0.2):
            literals = [*((text, INT64) for text in "1237"), ("0.5", FLOAT64)]
            literals += [("(2j)", COMPLEX128)] * (COMPLEX128 in dice.dtypes)
            return Scalar(*dice.choice(literals), is_weak=True)
        arguments = [value for value in scope.scalars if value.is_weak is not None]
        if arguments and dice.chance(0.2):
            return dice.pick(arguments)
        if dice.chance(0.15):
            # The cast makes its type strong, whatever it came from.
            value = self.scalars.any(scope, min(depth, 1))
            return Scalar(f"{spelled(value.dtype)}({value})", value.dtype)
        if want.shape and dice.chance(0.3 if len(want.shape) > 1 else 0.05):
            shape = tuple(1 if dice.chance(0.4) else extent for extent in want.shape)
            want = Want(shape[dice.randrange(len(shape)) :], near=want.near)
        return self.of(scope, want, depth)

    def like(self, scope: Scope, model: Scalar | Array, depth: int) -> Scalar | Array:
        """A value that can stand where `model` does."""
        dice = self.dice
        if isinstance(model, Scalar):
            return self.scalars.any(scope, depth).to(model.dtype)
        lines = [array for array in scope.arrays if array.shape is None]
        if model.shape is not None:
            near = model if model in scope.arrays else None
            value = self.of(scope, Want(model.shape, near=near), depth)
        elif lines and dice.chance(0.5):
            value = self.of(scope, self.want_within(scope, dice.pick(lines)), depth)
        else:
            same = [array for array in scope.arrays if array.dtype == model.dtype]
            value = self.views.ragged(scope, same or scope.arrays)
        value = value.to(model.dtype)
        if model.writable and not value.writable:
            return Array(f"{value}.copy()", value.dtype, value.shape)
        return value

    def applied(self, symbol: str, a: Array, b: Array | Scalar) -> np.dtype:
        """The type of `a symbol b`."""
        dtype = _common(a, b)
        if is_inexact(dtype):
            rounds = symbol == "*" and self.dice.rounds_products(dtype)
            if rounds or symbol not in ("+", "-", "*", "/"):
                raise DeadEnd
            return dtype
        try:
            return OPERATORS[symbol](np.ones(1, dtype), np.ones(1, dtype)).dtype
        except TypeError:
            raise DeadEnd from None

    def mask(self, scope: Scope, want: Want, depth: int) -> Array:
        symbol = self.dice.choice([*COMPARISONS])
        a, b = self.of(scope, want, depth), self.operand(scope, want, 0)
        if symbol not in ("==", "!="):
            a, b = a.real(), b.real()
        return Array(f"({a} {symbol} {b})", BOOL, want.shape)

    def reduction(self, scope: Scope, depth: int) -> Scalar:
        dice = self.dice
        if dice.chance(0.3):
            want, array = None, self.views.ragged(scope, scope.arrays)
        else:
            want = self.want(scope)
            array = self.of(scope, want, dice.randint(0, depth + 1))
        if want and len(want.shape or [0]) == 1 and not dice.rough and dice.chance(0.1):
            other = self.of(scope, want, 0)
            if _common(array, other) not in HALVES:
                return Scalar(f"np.dot({array}, {other})", _common(array, other))
        names = ["sum", "sum", "sum", "any", "all", "count_nonzero"]
        if scope.may_fail or (array.shape and all(array.shape)):
            names += ["min", "max", "max", "argmin", "argmax"]
        if not is_inexact(array.dtype):
            names.append("prod")
        name = dice.choice(names)
        array = array.real() if name.endswith(("min", "max")) else array
        dtype = _reduced(name, array)
        is_method = name != "count_nonzero" and dice.chance(0.7)
        return Scalar(f"{array}.{name}()" if is_method else f"np.{name}({array})", dtype)

    def length(self, scope: Scope, depth: int) -> Scalar:
        return Scalar(f"len({self.views.ragged(scope, scope.arrays)})", INT64)

    def generated_sum(self, scope: Scope, depth: int) -> Scalar:
        array = self.views.ragged(scope, scope.arrays)
        item = Scalar(self.dice.name("x"), array.dtype)
        term = self.scalars.any(scope.inner(item, item, calls_left=0), depth)
        dtype = common_type(FLOAT64, term.dtype) if is_inexact(term.dtype) else INT64
        return Scalar(f"{spelled(dtype)}(sum({term} for {item} in {array}))", dtype)

    def extents(self, scope: Scope, want: Want) -> str:
        if want.shape is None:
            return want.length
        texts = [self.scalars.exactly(scope, extent) for extent in want.shape]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"

    def _view(self, scope: Scope, want: Want, depth: int) -> Array:
        if want.views:
            return self.dice.pick(want.views)
        is_near = want.near and self.dice.chance(0.5)
        return self.views.shaped(scope, want.shape, [want.near] if is_near else scope.arrays)

    def _new(self, scope: Scope, want: Want, depth: int) -> Array:
        dice, extents, dtype = (
            self.dice,
            self.extents(scope, want),
            self.dice.choice(self.dice.dtypes),
        )
        if len(want.shape or [0]) == 1 and dice.chance(0.4):
            return Array(f"np.arange(np.int64({extents}))", INT64, want.shape)
        if dice.chance(0.5):
            value = self.scalars.any(scope, 0).to(dtype)
            return Array(f"np.full({extents}, {value}, {spelled(dtype)})", dtype, want.shape)
        name = dice.choice(["zeros", "ones"])
        return Array(f"np.{name}({extents}, {spelled(dtype)})", dtype, want.shape)

    def _binary(self, scope: Scope, want: Want, depth: int) -> Array:
        dice = self.dice
        a, b = self.of(scope, want, depth), self.operand(scope, want, depth)
        symbol = dice.choice([*"++++---***&|^%/", "<", "//", ">>", "<<", "minimum", "maximum"])
        if symbol.isalpha():
            a, b = a.real(), b.real()
            return Array(f"np.{symbol}({a}, {b})", _common(a, b), want.shape)
        if symbol == "<":
            return Array(f"({a.real()} < {b.real()})", BOOL, want.shape)
        if symbol == "/":
            b = Scalar("3" if dice.rough else "4", INT64, is_weak=True)
        dtype = self.applied(symbol, a, b)
        text = (
            f"({b} {symbol} {a})" if symbol != "/" and dice.chance(0.3) else f"({a} {symbol} {b})"
        )
        return Array(text, dtype, want.shape)

    def _unary(self, scope: Scope, want: Want, depth: int) -> Array:
        a = self.of(scope, want, depth)
        forms = ["(~{})", "(-{})", "np.abs({})"][is_inexact(a.dtype) :]
        forms = {"b": ["(~{})"], "c": ["(-{})", "np.conj({})"]}.get(a.dtype.kind, forms)
        form = self.dice.choice(forms)
        return Array(form.format(a), a.dtype, want.shape)

    def _ufunc(self, scope: Scope, want: Want, depth: int) -> Array:
        apply = self.dice.choice([self.maths.exact_ufunc, self.maths.rounded_ufunc])
        return apply(self.of(scope, want, depth))

    def _where(self, scope: Scope, want: Want, depth: int) -> Array:
        a, b = self.of(scope, want, depth), self.operand(scope, want, 0)
        dtype = _common(a, b)
        return Array(f"np.where({self.mask(scope, want, 0)}, {a}, {b})", dtype, want.shape)

    def _converted(self, scope: Scope, want: Want, depth: int) -> Array:
        a = self.of(scope, want, depth)
        if a.dtype.kind in "iu" and self.dice.chance(0.3):
            other = np.dtype(f"{'i' if a.dtype.kind == 'u' else 'u'}{a.dtype.itemsize}")
            return Array(f"{a}.view({spelled(other)})", other, want.shape, a.writable)
        if a.dtype.kind == "c" and self.dice.chance(0.4):
            return a.real()
        if self.dice.chance(0.5):
            return a.to(self.dice.choice(self.dice.dtypes))
        return Array(f"{a}.copy()", a.dtype, want.shape)

    def _reversed(self, scope: Scope, want: Want, depth: int) -> Array:
        """A view of an expression."""
        dice = self.dice
        if want.shape is None or dice.chance(0.3):
            a = self.of(scope, want, depth + 1)
            text = dice.choice(["{}[::-1]", "np.flip({})"]).format(a)
            return Array(text, a.dtype, want.shape, a.writable)
        larger = tuple(extent + dice.randint(0, 2) for extent in want.shape)
        a = self.of(scope, Want(larger, near=want.near), depth + 1)
        return self.views.shaped(scope, want.shape, [a])

    def _along_an_axis(self, scope: Scope, want: Want, depth: int) -> Array:
        dice = self.dice
        if want.shape is None or len(want.shape) > 1:
            raise DeadEnd
        axis, shape = dice.randrange(2), [*want.shape]
        shape.insert(axis, dice.randint(1, 3))
        a = self.of(scope, Want(tuple(shape), near=want.near), depth)
        name = dice.choice(["sum", "sum", "max", "min", "argmax", "any"])
        a = a.real() if name.endswith(("min", "max")) else a
        dtype = _reduced(name, a)
        return Array(f"{a}.{name}(axis={axis - dice.choice([0, 2])})", dtype, want.shape)

    def _stored(self, scope: Scope, want: Want, depth: int) -> Array:
        """Functions that make an array."""
        dice = self.dice
        if len(want.shape or [0]) > 1:
            raise DeadEnd
        if want.shape and dice.chance(0.3):
            cut = dice.randint(0, want.shape[0])
            a, b = (
                self.of(scope, Want((n,), near=want.near), 0) for n in (cut, want.shape[0] - cut)
            )
            dtype = _common(a, b)
            return Array(f"np.concatenate(({a}, {b}))", dtype, want.shape)
        a = self.of(scope, want, depth)
        if dice.chance(0.5):
            return Array(f"{a}.cumsum()", _reduced("cumsum", a), want.shape)
        if dice.chance(0.2):
            return Array(f"np.sort({a.real()})", a.real().dtype, want.shape)
        return Array(f"np.roll({a}, {dice.randint(-5, 5)})", a.dtype, want.shape)

    def _gathered(self, scope: Scope, want: Want, depth: int) -> Array:
        lines = [a for a in scope.arrays if a.shape and len(a.shape) == 1 and a.shape[0]]
        base, indices = self.dice.pick(lines), self.of(scope, want, 0).to(INT64)
        return Array(f"{base}[{indices} % {base.shape[0]}]", base.dtype, want.shape)
