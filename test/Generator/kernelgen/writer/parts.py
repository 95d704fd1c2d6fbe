"""The parts from which kernels of familiar shapes are put together."""

import numpy as np

from ..dtypes import FLOAT32, FLOAT64, INT32, INT64, is_inexact
from ..oracle.scalars import common_type, operand_type
from .kernel import Kernel
from .maths import Maths
from .scalars import Scalars
from .values import Array, DeadEnd, Scalar, Scope, Shape, constant, indented, spelled

Lines = list[str]


class Parts:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.dice, self.arguments = kernel, kernel.dice, kernel.arguments
        self.scalars = Scalars(self.dice)
        self.maths = Maths(self.scalars)
        self._dtypes = [*self.dice.dtypes, FLOAT32, FLOAT32, FLOAT32, INT32]
        self.dtype = self.dice.choice(self._dtypes)
        kernel.indexes_plainly = True
        self.scope = Scope([kernel.any_number()] if self.dice.chance(0.5) else [])

    def input(self, name: str, shape: Shape) -> Array:
        dtype = self.dtype if self.dice.chance(0.75) else self.dice.choice(self._dtypes)
        return self.arguments.array(name, dtype, shape)

    def output(self, x: Array, shifts: list[int], name: str = "out") -> Array:
        """Of the shape of `x`, and often on it."""
        dice = self.dice
        if dice.chance(0.55):
            return self.input(name, x.shape)
        if dice.chance(0.3):
            return x
        if dice.chance(0.2):
            return self.arguments.interleaved(name, x)
        return self.arguments.shifted(name, x, dice.choice(shifts))

    def value(self, scope: Scope, loads: list[Scalar]) -> Scalar:
        """Some function of the first load, at least."""
        dice, first = self.dice, loads[0]
        if dice.chance(0.25):
            return first
        other = self.scalars.any(scope.inner(*loads, *loads), dice.choice([0, 1, 1, 2]))
        if is_inexact(first.dtype) and dice.chance(0.6):
            other = other.to(first.dtype)
        return self.joined(first, other)

    def joined(self, one: Scalar, other: Scalar) -> Scalar:
        """A value in which both show."""
        symbol = self.dice.choice("+-")
        return Scalar(f"({one} {symbol} {other})", operand_type(symbol, one.dtype, other.dtype))

    def stored(self, scope: Scope, loads: list[Scalar], array: Array) -> Scalar:
        return self.value(scope, loads).stored_as(array.dtype)

    def near(self, scope: Scope, loads: list[Scalar], shape: Shape, at: str) -> Lines:
        """If the kernel has math, stores a function of the first load with all its bits."""
        if not self.dice.maths:
            return []
        other = self.maths.made_unknown(self.scalars.any(scope.inner(*loads), 0), loads[-1])
        try:
            _, value = self.maths.near(loads[0], other)
        except DeadEnd:
            return []
        self.arguments.plain("near", FLOAT64, shape, "near")
        return [f"near[{at}] = {value}"]

    def total(self, like: np.dtype) -> tuple[Scalar, str]:
        """An accumulator, and the line that starts it."""
        dice = self.dice
        dtype = dice.choice(
            [like, common_type(like, FLOAT64)] if is_inexact(like) else [INT64, INT32]
        )
        total = Scalar(dice.name("total"), dtype)
        return total, f"{total} = {spelled(dtype)}({dice.choice([0, 0, 1])})"

    def accumulate(self, total: Scalar, scope: Scope, loads: list[Scalar]) -> Lines:
        """`total` is a variable or an element, and keeps its type."""
        dice, dtype = self.dice, total.dtype
        value, way = self.value(scope, loads).to(dtype), dice.randrange(6)
        keeps_type = operand_type("+", dtype, dtype) == dtype or not total.text.isidentifier()
        if way == 0 and dtype.kind not in "bc":
            return [f"{total} = {dice.choice(['min', 'max'])}({total}, {value})"]
        if way == 1:
            # The order of its turns shows in any type.
            factor = constant(0.5, dtype) if is_inexact(dtype) else "3"
            return [f"{total} = {spelled(dtype)}({total} * {factor} + {value})"]
        if way <= 3 and keeps_type and not (dtype.kind == "c" and dice.rough):
            return [f"{total} += {loads[0].to(dtype)} * {dice.pick(loads).to(dtype)}"]
        if keeps_type:
            return [f"{total} += {value}"]
        return [f"{total} = {spelled(dtype)}({total} + {value})"]

    def product(self, total: Scalar, one: Scalar, other: Scalar) -> Lines:
        """Adds one to `total`, which keeps its type."""
        term = f"{one.to(total.dtype)} * {other.to(total.dtype)}"
        if operand_type("+", total.dtype, total.dtype) == total.dtype:
            return [f"{total} += {term}"]
        return [f"{total} = {spelled(total.dtype)}({total} + {term})"]

    def branching(self, scope: Scope, loads: list[Scalar], lines: Lines, exits: Lines) -> Lines:
        dice = self.dice
        if dice.chance(0.6):
            return lines
        test = f"if {self.scalars.condition(scope.inner(*loads, *loads), 0)}:"
        if not exits or dice.chance(0.5):
            return [test, *indented(lines)]
        if dice.chance(0.6):
            test = f"if {loads[0].real()} > {dice.choice([8, 9, 36])}:"
        leave = [test, f"    {dice.choice(exits)}"]
        return leave + lines if dice.chance(0.5) else lines + leave

    def atomic(self, scope: Scope, loads: list[Scalar]) -> Lines:
        dice, count = self.dice, self.dice.choice([1, 4, 7])
        dtype = dice.choice([INT32, INT64, np.dtype("u4")])
        bins = self.arguments.array(dice.name("bins"), dtype, (count,), atomic=True)
        value = dice.choice(["1", self.value(scope, loads).to(dtype)])
        name = dice.choice(["add", "add", "max", "min", "xor"])
        return [f"cuda.atomic.{name}({bins}, {loads[0].to(INT64)} % {count}, {value})"]

    def hindrance(self, scope: Scope, loads: list[Scalar], out: str) -> Lines:
        """Now and then, what must keep threads from being merged."""
        dice = self.dice
        if self.kernel.is_dense or dice.chance(0.9):
            return []
        if dice.chance(0.5):
            return [f"assert {self.scalars.condition(scope.inner(*loads), 0)}"]
        return [f"{out} += np.arange({loads[0].to(INT64)} % 50).cumsum().sum()"]

    def loop(self, name: str, start: str, stop: str, step: str, body: Lines) -> Lines:
        """Visits some of the integers from `start` up to `stop`, in either direction."""
        way = self.dice.randrange(8)
        if way == 0 and not any("continue" in line for line in body):
            head = [f"{name} = np.int64({start})", f"while {name} < {stop}:"]
            return [*head, *indented([*body, f"{name} += {step}"])]
        bounds = f"{start}, {stop}, {step}".removesuffix(", 1")
        if way <= 2:
            bounds = f"{stop} - 1 - ({start}), -1, -{step}"
            if step == "1":
                bounds = f"{stop} - 1, {start} - 1, -1"
        return [f"for {name} in range({bounds}):", *indented(body)]
