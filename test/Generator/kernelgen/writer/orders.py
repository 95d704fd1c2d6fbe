"""Kernels whose threads and whose arrays lie in any order, for `reorder-threads` and `strides`."""

import math

from ..dtypes import INT64
from . import grids
from .crowds import Crowds
from .parts import Lines
from .values import Array, Scalar, Scope, Shape, indented

#: Around a warp, and around the span from which an axis counts as long.
_EXTENTS = [1, 3, 5, 8, 17, 31, 32, 33, 40, 64, 65, 100, 127, 128, 129, 150]
#: Some are 0 or small in 32 bits, or their products are.
_ODD_DIVISORS = [0, -1, -9, -70, 1 << 16, 10**6, 1 << 31, 1 << 32, (1 << 32) + 9, -(1 << 63)]


class Orders(Crowds):
    def reordered(self) -> Lines:
        return self._flat() if self.dice.chance(0.4) else self._by_axes()

    def layouts(self) -> Lines:
        """Parts of larger arrays, along whose finest axis a warp often lies."""
        dice = self.dice
        shape = self._shape(dice.choice([1, 2, 2, 2, 3]))
        order = self.any_order(len(shape))
        x = self.operand("x", shape)
        out = self.array("out", shape)
        for array in x, out:
            own = order if dice.chance(0.85) else self.any_order(len(shape))
            self.arguments.pad(array, own)
        axes = order[::-1] if dice.chance(0.85) else dice.sample(order, len(order))
        return self._mapped(x, out, axes, dice.chance(0.25))

    def _shape(self, rank: int) -> Shape:
        while True:
            shape = tuple(self.dice.choices(_EXTENTS, k=rank))
            if rank == 1 or 200 <= math.prod(shape) <= 40_000:
                return shape if rank > 1 else (self.dice.randint(1, 5000),)

    def _arrays(self, shape: Shape) -> tuple[Array, Array, list[int]]:
        """An input, an output, and their axes in an order that seldom starts with the finest."""
        dice, order = self.dice, self.any_order(len(shape))
        own = order if dice.chance(0.9) else self.any_order(len(shape))
        if dice.chance(0.25):
            x = self.array("x", shape, order)
            out = dice.choice(
                [
                    lambda: x,
                    lambda: self.arguments.shifted("out", x, 0),
                    lambda: self.arguments.interleaved("out", x),
                ]
            )()
        else:
            x, out = self.operand("x", shape, own), self.array("out", shape, order)
        axes = dice.sample(order, len(order))
        if dice.chance(0.9):
            axes.sort(key=lambda axis: axis == order[-1] or shape[axis] < 5)
        return x, out, axes

    def _by_axes(self) -> Lines:
        x, out, axes = self._arrays(self._shape(self.dice.choice([1] + [2] * 12 + [3] * 7)))
        return self._mapped(x, out, axes, has_extras=True)

    def _mapped(self, x: Array, out: Array, axes: list[int], has_extras: bool) -> Lines:
        """Gives each axis of the grid one of `axes`."""
        self.launch(tuple(x.shape[axis] for axis in axes))
        strides = self.dice.chance(0.2)
        places = [
            self.place("ijk"[axis], x.shape[axis], self.kernel.limit(out, axis), strides)
            for axis in axes
        ]
        return self.guarded(places, self._work(x, out, has_extras))

    def _flat(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        x, out, axes = self._arrays(self._shape(dice.choice([2, 2, 3])))
        names = ["ijk"[axis] for axis in axes]
        limits = [kernel.limit(out, axis) for axis in axes]
        extents = [x.shape[axis] for axis in axes]
        if len(axes) == 2 and dice.chance(0.2):
            return self._block_for_each(x, out, names, limits, extents)
        divisors, is_odd = limits[:-1], dice.chance(0.3)
        if is_odd:
            for level in dice.choices(range(len(divisors)), k=2):
                value = dice.choice([*_ODD_DIVISORS, extents[level] + 3, -extents[level]])
                divisors[level] = self.arguments.number(dice.name("d"), INT64, value).text
        elif dice.chance(0.2):
            divisors = [str(extent) for extent in extents[:-1]]
        lines, whole = self._taken_apart(names, divisors), names[-1]
        if is_odd:
            # A divisor of 0 gives all threads the same parts, and this leaves only one of them.
            for name, divisor in reversed([*zip(names, divisors, strict=False)]):
                whole = f"({whole} * {divisor} + {name})"
            lines += [f"if {whole} != t:", "    return"]
            lines += [f"{name} = abs({name})" for name in names]
        tests = [f"0 <= {name} < {limit}" for name, limit in zip(names, limits, strict=True)]
        self.launch((count := math.prod(extents),))
        place = self.place("t", count, dice.choice([f"{out}.size", str(count)]), dice.chance(0.25))
        body = self._work(x, out, has_extras=True)
        if is_odd or dice.chance(0.3):
            body = [f"if {' and '.join(tests)}:", *indented(body)]
        return self.guarded([place], lines + body)

    def _taken_apart(self, names: list[str], divisors: list[str]) -> Lines:
        """Each name but the last is a remainder of `t`."""
        dice, lines, rest = self.dice, [], "t"
        for name, divisor in zip(names, divisors, strict=False):
            quotient = names[-1] if name == names[-2] else "rest"
            lines += dice.choice(
                [
                    [f"{name} = {rest} % {divisor}", f"{quotient} = {rest} // {divisor}"],
                    [f"{quotient}, {name} = divmod({rest}, {divisor})"],
                    [
                        f"{quotient} = {rest} // {divisor}",
                        f"{name} = {rest} - {quotient} * {divisor}",
                    ],
                ]
            )
            rest = quotient
        if len(names) == 3 and dice.chance(0.3):
            lines.append(f"{names[-1]} = t // ({' * '.join(divisors)})")
        return lines

    def _block_for_each(
        self, x: Array, out: Array, names: list[str], limits: list[str], extents: list[int]
    ) -> Lines:
        """`threadIdx` is one index, and `blockIdx` the other."""
        dice = self.dice
        size, blocks = (max(extent + dice.choice([0, 0, 3, -1]), 1) for extent in extents)
        self.kernel.grid = grids.Grid((blocks,), (size,))
        self.kernel.active = [((0, size * blocks, size * blocks // 4 + 1),)]
        places = [
            grids.Place(
                Scalar(name, INT64), f"{name} = int(cuda.{read}.x)", [f"{name} < {limit}"], ()
            )
            for name, read, limit in zip(names, ["threadIdx", "blockIdx"], limits, strict=True)
        ]
        return self.guarded(places, self._work(x, out, has_extras=True))

    def _work(self, x: Array, out: Array, has_extras: bool) -> Lines:
        """Of the thread whose element is at `i`, `j` and `k`."""
        dice, names = self.dice, "ijk"[: len(x.shape)]
        at = ", ".join(names)
        indices = [Scalar(name, INT64) for name in names]
        scope = self.scope.inner(*indices, *self.kernel.grid.builtins(dice))
        loads, lines = [Scalar(f"x[{at}]", x.dtype)], []
        if dice.chance(0.3):
            axis = dice.randrange(len(names))
            y = self.operand("y", (x.shape[axis],))
            loads.append(Scalar(f"y[{names[axis]}]", y.dtype))
        value = self.value(scope, loads)
        if has_extras:
            lines, value = self._extras(scope, loads, value, names)
        for told in self.kernel.grid.builtins(dice):
            value = self.joined(value, told)
        store = f"{out}[{at}] {dice.choice(['=', '=', '+='])} {value.stored_as(out.dtype)}"
        return [*lines, store]

    def _extras(
        self, scope: Scope, loads: list[Scalar], value: Scalar, names: str
    ) -> tuple[Lines, Scalar]:
        dice, lines = self.dice, []
        while dice.chance(0.35):
            lines += self.interruption(scope, loads, names)
        if dice.chance(0.25):
            total, start = self.total(loads[0].dtype)
            rounds = dice.choice(["3", self.kernel.count(5).text, f"{names[-1]} % 4"])
            body = self.accumulate(total, scope.inner(Scalar("p", INT64)), loads)
            body = self.branching(scope, loads, body, ["break", "continue"])
            lines, value = [*lines, start, *self.loop("p", "0", rounds, "1", body)], total
        if dice.chance(0.15):
            value = self.called(value)
        if dice.chance(0.06):
            value = self.joined(value, self.bond())
        return lines, value
