"""Expressions whose value is a number."""

from ..case import EDGES
from ..dtypes import (
    BFLOAT16,
    BOOL,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT64,
    INTEGERS,
    UINT64,
    is_inexact,
    kind,
)
from ..oracle.scalars import COMPARISONS, common_type, complex_type, float_type, operand_type
from .values import Array, DeadEnd, Dice, Scalar, Scope, plus, spelled


class Scalars:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        #: Further weighted sources of numbers, which take a scope and a depth.
        self.sources = {}

    def any(self, scope: Scope, depth: int = 2) -> Scalar:
        if depth <= 0:
            return self.dice.first_of({self._named: 5, self.element: 3, self._literal: 1}, scope)
        choices = {
            self._leaf: 3,
            self._arithmetic: 6,
            self._of_integers: 3,
            self._limited: 1,
            self._unary: 1,
            self._extreme: 1,
            self._conditional: 1,
            self._converted: 1,
            self.condition: 0.3,
        }
        return self.dice.first_of(choices | self.sources, scope, depth - 1)

    def integer(self, scope: Scope, depth: int = 1) -> Scalar:
        value = self.any(scope, depth)
        return value if value.dtype.kind in "iu" else value.to(self.dice.choice(INTEGERS))

    def condition(self, scope: Scope, depth: int = 1) -> Scalar:
        dice = self.dice
        if depth > 0 and dice.chance(0.25):
            a, b = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
            return Scalar(f"({a} {dice.choice(['and', 'or', 'and not', '&', '^'])} {b})", BOOL)
        if dice.chance(0.25):
            return Scalar(f"({self.integer(scope, 0)} % {dice.randint(2, 3)} == 0)", BOOL)
        if dice.chance(0.15):
            low, high = self._limits()
            less = dice.choice(["<", "<="])
            return Scalar(f"({low} <= {self.any(scope, 0).real()} {less} {high})", BOOL)
        a, b, symbol = self.any(scope, depth), self.any(scope, 0), dice.choice([*COMPARISONS])
        if symbol not in ("==", "!="):
            a, b = a.real(), b.real()
        other = dice.choice([b, self._limits()[1], dice.randint(-1, 5)])
        return Scalar(f"({a} {symbol} {other})", BOOL)

    def _limits(self) -> tuple[int, int]:
        high = self.dice.choice([*EDGES, *range(1, 12)])
        return self.dice.choice([0, 0, 1, -1, -high, -1 - high // 2]), high

    def _limited(self, scope: Scope, depth: int) -> Scalar:
        """What range analysis can bound, at the limits of narrower types."""
        value, (low, high) = self.integer(scope, depth).to(INT64), self._limits()
        forms = [f"min(max({value}, {low}), {high})", f"({value} & {high})", f"({value} % {high})"]
        return Scalar(self.dice.choice(forms), INT64)

    def exactly(self, scope: Scope, value: int) -> str:
        """The value, often spelled so that the compiler does not know it."""
        known = [s for s in scope.scalars if s.bounds and s.bounds[0] == s.bounds[1]]
        if not known or self.dice.chance(0.6):
            return str(value)
        base = self.dice.choice([s for s in known if s.bounds[0] == value] or known)
        return base.text if value == base.bounds[0] else f"({plus(base, value - base.bounds[0])})"

    def below(self, scope: Scope, count: int) -> str:
        """From 0 to `count` - 1, with no side effect."""
        dice = self.dice
        fitting = [s for s in scope.scalars if s.bounds and 0 <= s.bounds[0] < s.bounds[1] < count]
        if fitting and dice.chance(0.6):
            base = dice.pick(fitting)
            return dice.choice([base.text, f"({count - 1} - {base})"])
        names = [s for s in scope.scalars if s.dtype.kind in "iu" and s.text.isidentifier()]
        if not names or dice.chance(0.4):
            return self.exactly(scope, dice.randrange(count))
        base = dice.pick(names).to(INT64)
        return dice.choice([f"({base} % {count})", f"min(max({base}, 0), {count - 1})"])

    def index(self, scope: Scope, extent: int) -> str:
        if extent == 0:
            raise DeadEnd
        position = self.below(scope, extent)
        return self.dice.choice([position, position, f"{position} - {extent}", f"-1 - {position}"])

    def bound(self, scope: Scope) -> str:
        """Any integer will do for a slice, but a small one is more telling."""
        dice = self.dice
        if dice.chance(0.4):
            return self.exactly(scope, dice.randint(-7, 7))
        value = self.integer(scope, dice.choice([0, 0, 1]))
        if value.bounds or dice.chance(0.3):
            return plus(value.not_literal(), dice.randint(-2, 2))
        return plus(f"{value} % {dice.randint(3, 9)}", -dice.randint(0, 4))

    def element(self, scope: Scope) -> Scalar:
        array = self.dice.pick(scope.arrays)
        text = self.element_of(scope, array)
        if array.shape is None:
            text = f"({text} if len({array}) else {spelled(array.dtype)}(1))"
        return Scalar(text, array.dtype)

    def element_of(self, scope: Scope, array: Array) -> str:
        """If the length is unknown, the array must not be empty."""
        if array.shape is None:
            inside = self.bound(scope.inner(arrays=[], calls_left=0))
            index = self.dice.choice(["0", "-1", f"np.int64({inside}) % len({array})"])
            return f"{array}[{index}]"
        indices = [self.index(scope, extent) for extent in array.shape]
        return f"{array}[{self.dice.choice([', ', ', ', '][']).join(indices)}]"

    def _leaf(self, scope: Scope, depth: int) -> Scalar:
        return self.any(scope, 0)

    def _converted(self, scope: Scope, depth: int) -> Scalar:
        dice, value = self.dice, self.any(scope, depth)
        if dice.chance(0.6):
            return value.to(dice.choice(dice.dtypes))
        value = value.real().not_literal()
        if COMPLEX128 in dice.dtypes and dice.chance(0.6):
            imag = self.any(scope, 0).real()
            return Scalar(f"complex({value}, {imag})", complex_type(value.dtype, imag.dtype))
        if dice.chance(0.8):
            return Scalar(f"int({value})", UINT64 if value.dtype == UINT64 else INT64)
        return Scalar(f"float({value})", float_type(value.dtype))

    def _named(self, scope: Scope) -> Scalar:
        return self.dice.pick(scope.scalars)

    def _literal(self, scope: Scope) -> Scalar:
        dice = self.dice
        if COMPLEX128 in dice.dtypes and dice.chance(0.3):
            return Scalar(f"({dice.randint(-3, 3)} + {dice.randint(0, 8) / 2}j)", COMPLEX128)
        if dice.chance(0.25):
            return Scalar(f"({dice.randint(-12, 12) / 4})", FLOAT64)
        if dice.chance(0.2):
            return Scalar(f"({dice.choice([1, -1]) * dice.choice(EDGES)})", INT64)
        return Scalar(f"({dice.randint(-4, 9)})", INT64)

    def _arithmetic(self, scope: Scope, depth: int) -> Scalar:
        dice = self.dice
        a, b, symbol = self.any(scope, depth), self.any(scope, depth), dice.choice("+++--***/")
        is_float = is_inexact(a.dtype) or is_inexact(b.dtype)
        if symbol == "/" and a.dtype.kind == "c" and dice.chance(0.5):
            b = Scalar(dice.choice(["2j", "(1 - 1j)", "(2 + 4j)"]), COMPLEX128)
        elif symbol == "/":
            b = Scalar(dice.choice(["4", "-2", "3" if dice.rough else "8"]), INT64)
        elif symbol == "*" and is_float and dice.rounds_products(a.dtype, b.dtype):
            b = Scalar(dice.choice(["2.0", "0.5", "-4.0"]), FLOAT64)
        if b.dtype != a.dtype and is_inexact(a.dtype) and dice.chance(0.5):
            b = b.to(a.dtype)
        return Scalar(f"({a.not_literal()} {symbol} {b})", operand_type(symbol, a.dtype, b.dtype))

    def _of_integers(self, scope: Scope, depth: int) -> Scalar:
        dice = self.dice
        symbol = dice.choice(["//", "%", "//", "%", "&", "|", "^", "<<", ">>"])
        a, b = self.integer(scope, depth), self.integer(scope, depth)
        if dice.chance(0.5):
            b = Scalar(str(dice.choice([1, 2, 3, 4, 7, 31, 32, 63, -1, -3])), INT64)
        return Scalar(f"({a.not_literal()} {symbol} {b})", operand_type(symbol, a.dtype, b.dtype))

    def _unary(self, scope: Scope, depth: int) -> Scalar:
        a = self.any(scope, depth)
        if a.dtype == BOOL:
            return Scalar(f"(not {a})", BOOL)
        if self.dice.chance(0.4):
            if a.dtype.kind == "c":
                return Scalar(f"{a}.conjugate()", a.dtype)
            return Scalar(f"abs({a})", FLOAT32 if a.dtype == BFLOAT16 else a.dtype)
        if is_inexact(a.dtype):
            return Scalar(f"(-{a})", a.dtype)
        return Scalar(f"({self.dice.choice('-~')}{a})", UINT64 if a.dtype.kind == "u" else INT64)

    def _pair(self, scope: Scope, depth: int) -> tuple[Scalar, Scalar]:
        a, b = self.any(scope, depth), self.any(scope, depth)
        # Integers of one kind, or floats, join without a loss.
        return a, b if kind(a.dtype) == kind(b.dtype) else b.to(a.dtype)

    def _extreme(self, scope: Scope, depth: int) -> Scalar:
        a, b = (value.real() for value in self._pair(scope, depth))
        if a.dtype == BOOL:
            raise DeadEnd
        return Scalar(
            f"{self.dice.choice(['min', 'max'])}({a}, {b})", common_type(a.dtype, b.dtype)
        )

    def _conditional(self, scope: Scope, depth: int) -> Scalar:
        a, b = self._pair(scope, depth)
        text, dtype = f"({a} if {self.condition(scope, 0)} else {b})", common_type(a.dtype, b.dtype)
        # The oracle sees only one side, so it is told the type of the join.
        return Scalar(text if a.dtype == b.dtype else f"{spelled(dtype)}{text}", dtype)
