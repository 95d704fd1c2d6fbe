"""Indices, and the guards and loops around them, as people write them: now and then wrongly."""

from collections.abc import Callable

import numpy as np

from ..dtypes import INT32, INT64, UINT64
from . import grids
from .kernel import Kernel
from .values import indented, plus

Lines = list[str]
_OFFSET_TYPES = [INT64] * 5 + [INT32] * 3 + [np.dtype("i2"), np.dtype("u4"), UINT64]


class Indices:
    """In its methods, `extent` spells that of the axis which is to be indexed."""

    def __init__(self, kernel: Kernel, picks: Callable[[str], str]) -> None:
        self.kernel, self.dice = kernel, kernel.dice
        #: Spells an index from the data, given a position.
        self._picks = picks
        self._counts: list[str] = []
        self._offsets: list[str] = []

    def slipped(self, text: object) -> str:
        return plus(text, self.dice.choice([0] * 7 + [1, 1, -1]))

    def count(self) -> str:
        if not self._counts or self.dice.chance(0.4):
            self._counts.append(self.kernel.count(self.dice.randint(1, 6)).text)
        return self.dice.choice(self._counts)

    def offset(self) -> str:
        """It may be unsigned, and any launch may make it huge."""
        dice = self.dice
        if dice.chance(0.3):
            return dice.choice("11234")
        if not self._offsets or dice.chance(0.5):
            dtype, value = dice.choice(_OFFSET_TYPES), dice.randint(0, 3)
            self._offsets.append(self.kernel.arguments.number(dice.name("c"), dtype, value).text)
        return dice.choice(self._offsets)

    def limit(self, extent: str) -> str:
        return self.count() if self.dice.chance(0.25) else extent

    def moved(self, at: str, names: list[str], extent: str) -> str:
        """`at`, after a few steps of arithmetic that nothing keeps in range."""
        dice = self.dice

        def operand() -> str:
            return dice.choice([self.offset, self.offset, self.count, lambda: dice.pick(names)])()

        def taken_apart() -> str:
            width = dice.choice([self.count, self.count, self.offset])()
            row, column = f"{at} // {width}", f"{at} % {width}"
            return dice.choice([row, column, f"{row} * {width}", f"{column} * {operand()} + {row}"])

        ways = {
            lambda: f"{at} + {operand()}": 6,
            lambda: f"{at} - {operand()}": 4,
            lambda: f"{at} * {operand()}": 2,
            lambda: f"{at} * {self.count()} + {dice.pick(names)}": 3,
            lambda: f"{self.slipped(self.limit(extent))} - 1 - {at}": 2,
            lambda: f"{dice.choice(['-1 - ', '-', f'{operand()} - '])}{at}": 2,
            taken_apart: 4,
            lambda: (
                f"{at} {dice.choice(['>> 1', '<< 1', '// 2', '// 3', '// -2', '^ 1', '| 3'])}"
            ): 2,
            lambda: f"{dice.choice(['min', 'max'])}({at}, {self.count()})": 1.5,
            lambda: f"{at} + ({dice.pick(names)} {dice.choice('<>')} {self.count()})": 0.5,
            lambda: f"abs({at} - {operand()})": 0.5,
            lambda: f"np.int64(np.{dice.choice(['int32', 'uint32', 'int8', 'uint8'])}({at}))": 1.5,
            lambda: self._picks(at): 1.5,
        }
        for way in dice.choices([*ways], [*ways.values()], k=dice.choice([0, 1, 1, 1, 2, 2, 3])):
            at = f"({way()})"
        return at

    def confined(self, at: str, extent: str) -> str:
        """Is meant to bring `at` into range."""
        end = self.limit(extent)
        last, first = self.slipped(f"{end} - 1"), self.dice.choice(["0"] * 5 + ["1", "-1", "-3"])
        return self.dice.choice(
            [
                f"min(max({at}, {first}), {last})",
                f"max({first}, min({at}, {last}))",
                f"min({at}, {last})",
                f"{at} % ({self.slipped(end)})",
                self.slipped(f"({at} + {end}) % {end}"),
                f"{at} & ({last})",
                f"{at} & {self.dice.choice([1, 3, 7, 8, 15])}",
                f"{at} if {at} < {self.slipped(end)} else {last}",
                f"{at} - {end} if {at} >= {self.slipped(end)} else {at}",
                f"2 * ({last}) - {at} if {at} >= {end} else abs({at})",
            ]
        )

    def tests(self, at: str, extent: str) -> list[str]:
        """Are meant to hold only if `at` is in range."""
        dice, end = self.dice, self.limit(extent)
        below = dice.choice(
            [f"{at} < {self.slipped(end)}"] * 4
            + [f"{self.slipped(end)} > {at}", f"{at} <= {self.slipped(f'{end} - 1')}"]
            + [f"{at} + 1 <= {self.slipped(end)}", f"{self.slipped(end)} - {at} > 0"]
        )
        if dice.chance(0.15):
            below = dice.choice(
                [
                    f"{at} != {end}",
                    f"{at} == {self.slipped(f'{end} - 1')}",
                    f"{at} <= {end} and {at} != {self.slipped(end)}",
                    f"({at} < {end} or {at} == {self.count()})",
                    f"np.int32({at}) < {end}",
                    f"np.uint64({at}) < {self.slipped(end)}",
                    f"{at} // 2 < ({self.slipped(end)}) // 2",
                    f"{at} + {self.offset()} < {end}",
                    f"{at} * {self.offset()} < {end}",
                ]
            )
        above = [f"0 <= {at}", f"{at} >= 0", f"{at} > -1", f"{at} >= -({self.slipped(end)})"]
        return [*dice.sample(above, int(dice.chance(0.6))), below]

    def guarded(self, tests: list[str], body: Lines, leave: str) -> Lines:
        """`leave` is the statement that skips the rest, if there is one."""
        dice, test = self.dice, " and ".join(tests)
        way = dice.randrange(8)
        if way <= 1 and leave:
            return [f"if {' or '.join(f'not ({each})' for each in tests)}:", f"    {leave}", *body]
        if way == 2:
            flag = dice.name("inside")
            joined = dice.choice([test, " & ".join(f"({each})" for each in tests)])
            return [f"{flag} = {joined}", f"if {flag}:", *indented(body)]
        if way == 3:
            return [f"if not ({test}):", "    total += 1", "else:", *indented(body)]
        return [f"if {test}:", *indented(body)]

    def loop(self, name: str, names: list[str], extent: str) -> Callable[[Lines], Lines]:
        """Gives what puts a body into it. One that is a `while` takes no `continue`."""
        dice, rank, at = self.dice, len(self.kernel.grid.block), self.dice.pick(names)
        end, radius = self.slipped(dice.choice([self.count(), self.limit(extent)])), self.count()
        start, stop, step = dice.choice(
            [
                *[(dice.choice("0001"), end, dice.choice("11123"))] * 3,
                *[(at, end, grids.size(dice, rank, 0))] * 2,
                (at, end, self.count()),
                (dice.choice(["0", at]), f"{at} + {radius}", dice.choice("112")),
                (f"-{radius}", f"{radius} + 1", "1"),
                (f"max({at} - {radius}, 0)", f"min({at} + {radius}, {end})", "1"),
                (f"{at} * {radius}", f"min(({at} + 1) * {radius}, {end})", "1"),
            ]
        )
        way, last = dice.randrange(10), self.slipped(f"{stop} - 1")
        if way <= 2 and not step.startswith("n"):
            first, test, turn = [
                (start, f"< {stop}", f"+= {step}"),
                (start, f"<= {last}", f"+= {step}"),
                dice.choice([(last, f">= {start}", f"-= {step}"), (last, "> 0", "//= 2")]),
            ][way]
            head = [f"{name} = np.int64({first})", f"while {name} {test}:"]
            return lambda body: [*head, *indented([*body, f"{name} {turn}"])]
        bounds = [start, stop, step] if way > 4 else [last, f"{start} - 1", f"-{step}"]
        if dice.chance(0.2):
            bounds = [f"np.int32({bound})" for bound in bounds]
        head = f"for {name} in range({', '.join(bounds).removesuffix(', 1')}):"
        return lambda body: [head, *indented(body)]
