"""Loops that read back what they wrote, for `keep-elements`. The oracle runs every thread."""

from ..dtypes import INT64
from .parts import Lines, Parts
from .values import Array, Scalar, Scope, indented, plus

_LENGTHS = [0, 2, 4, 5, 7, 8, 9, 17, 33, 65, 70]
_MISSES = ["sometimes", "elsewhere", "alias", "exit", "inner"]


class Recurrences(Parts):
    def kept(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        self.miss = dice.choice(_MISSES) if dice.chance(0.2) else ""
        kernel.indexes_plainly, self.arguments.shares_records = dice.chance(0.2), dice.chance(0.3)
        [self.count] = kernel.launch((dice.randint(1, 4),), may_be_dense=False)
        self.length, self.step = dice.choice(_LENGTHS), dice.choice([1, 1, 1, 1, 2, -1, -1, -3])
        # The margins of a row let every round look three steps back.
        self.margin = 3 * abs(self.step)
        self.x = self.input("x", (self.count, self.length + 2 * self.margin))
        [place] = kernel.places(self.x, [0])
        scope = self.scope.inner(place.index, Scalar("k", INT64), *kernel.grid.builtins(dice))
        self.loads, self.before = [Scalar("x[i, k]", self.x.dtype)], []
        ways = [self._total, self._recurrence]
        body = [
            line for way in dice.choices(ways, k=dice.choice([1, 1, 2, 3])) for line in way(scope)
        ]
        if self.miss == "exit":
            test = f"{self.loads[0].real()} > {dice.choice([8, 36])}"
            exit = dice.choice(["break", "return", "continue", "raise ValueError('planned')"])
            leave = [f"if {test}:", f"    {exit}"]
            body = dice.choice([leave + body, body + leave])

        stop = "x.shape[1]" if dice.chance(0.7) else kernel.limit(self.x, 1)
        low, high = self.margin, plus(stop, -self.margin)
        low = dice.choice([low, low, low, f"{low} + i % 3"])
        bounds = f"{low}, {high}" if self.step > 0 else f"{high} - 1, {low} - 1"
        loop = [f"for k in range({bounds}, {self.step}):", *indented(body)]
        if dice.chance(0.15):
            loop = [f"for p in range({kernel.count(2)}):", *indented(loop)]
        return kernel.guarded([place], self.before + loop)

    def _rows(self, width: int) -> tuple[Array, str]:
        """An array with a row for each thread, and a form that takes a column."""
        dice, name = self.dice, self.dice.name("y")
        if dice.chance(0.3):
            return self.input(name, (width, self.count)), f"{name}[{{}}, i]"
        array = self.input(name, (self.count, width))
        if dice.chance(0.7):
            return array, dice.choice([f"{name}[i, {{}}]"] * 3 + [f"{name}[i][{{}}]"])
        self.before.append(f"{(view := dice.name('v'))} = {array}[i]")
        return array, f"{view}[{{}}]"

    def _disturbed(self, scope: Scope, lines: Lines, array: Array, other: str) -> Lines:
        """`other` is an element that is the kept one in some rounds only."""
        dice, store = self.dice, [f"{other} = {self.stored(scope, self.loads, array)}"]
        if self.miss == "sometimes":
            return [f"if {self.loads[0].real()} > 0:", *indented(lines)]
        if self.miss == "elsewhere":
            return dice.choice([lines + store, store + lines])
        if self.miss == "inner":
            return [*lines, "for q in range(k % 2):", *indented(store)]
        return lines

    def _total(self, scope: Scope) -> Lines:
        dice = self.dice
        if self.miss == "alias" and self.length:
            column = self.margin + dice.randrange(self.length)
            array = self.arguments.column(dice.name("y"), self.x, column)
            return self.accumulate(Scalar(f"{array}[i]", array.dtype), scope, self.loads)
        array, form = self._rows(3)
        column = dice.choice(["0", "2", "-1", "i % 3", self.kernel.count(1).text])
        total = Scalar(form.format(column), array.dtype)
        lines = self.accumulate(total, scope, self.loads)
        if dice.chance(0.3):
            lines += self.accumulate(total, scope, self.loads)
        if dice.chance(0.3):
            self.loads = [*self.loads, total]
        return self._disturbed(scope, lines, array, form.format("k % 3"))

    def _recurrence(self, scope: Scope) -> Lines:
        dice = self.dice
        array, form = self._rows(self.x.shape[1])
        source, ahead = form, dice.choice([0, 0, 1])
        if self.miss == "alias" and array.shape == self.x.shape:
            source = f"{self.arguments.shifted(dice.name('y'), array, 0)}[i, {{}}]"
        lag = self.step * dice.choice([1] * 14 + [2, -1])
        earlier = Scalar(source.format(plus("k", ahead * self.step - lag)), array.dtype)
        value = self.joined(earlier, self.value(scope, self.loads))
        lines = [f"{form.format(plus('k', ahead * self.step))} = {value.stored_as(array.dtype)}"]
        if dice.chance(0.3):
            self.loads = [*self.loads, earlier]
        other = form.format(f"{plus('k', ahead * self.step - self.step)} + k % 2")
        return self._disturbed(scope, lines, array, other)
