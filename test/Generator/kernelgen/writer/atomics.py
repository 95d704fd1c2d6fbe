"""Kernels that gather their results with atomics: totals, extremes and histograms."""

import math

import numpy as np

from ..dtypes import FLOAT32, FLOAT64, INT32, INT64, is_inexact
from . import grids
from .parts import Lines, Parts
from .values import Array, Scalar, Scope, Shape, indented

_TYPES = [INT32, INT64, np.dtype("u4"), np.dtype("u8"), FLOAT32, FLOAT64]
_KINDS = ["add", "add", "add", "sub", "min", "max", "nanmin", "nanmax"]
_BITWISE = ["and_", "or_", "xor"]
#: Around a warp, the number of bins that get copies, and the limits of the sizes that are facts.
_BINS = [1, 2, 7, 32, 33, 100, 256, 2047, 2048, 11000]


class Atomics(Parts):
    def combining(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        rank = dice.choice([1, 1, 2])
        extents = tuple(dice.randint(1, [300, 20][rank - 1]) for _ in range(rank))
        kernel.launch(extents, may_be_dense=False)
        if rank == 2 and not kernel.is_large and dice.chance(0.5):
            block = dice.choice([(16, 2), (32, 2), (4, 16), (12, 3)])
            blocks = (-(-n // size) for n, size in zip(extents, block, strict=True))
            kernel.grid = grids.Grid(tuple(blocks), block)
        axes = [*range(rank)][:: dice.choice([1, -1])]
        self.x = self.input("x", tuple(extents[axis] for axis in axes))
        self.names = ["ij"[axis] for axis in axes]
        self.at = ", ".join(self.names)
        self.loads = [Scalar(f"x[{self.at}]", self.x.dtype)]
        scope = self.scope.inner(*(Scalar(name, INT64) for name in self.names))
        ways = {self._fixed: 3, self._along_axis: 2, self._binned: 3, self._by_turn: 1}
        ways |= {self._two_kinds: 1, self._observed: 1}
        body = [
            line for _ in range(dice.choice([1, 1, 2, 3])) for line in dice.first_of(ways, scope)
        ]
        if rank == 1 and not kernel.is_large and dice.chance(0.3):
            return self._striding(body)
        out = self.input("out", self.x.shape)
        store = f"out[{self.at}] = {self.stored(scope, self.loads, out)}"
        body.insert(dice.choice([0, len(body)]), store if dice.chance(0.3) else "pass")
        body = self.branching(scope, self.loads, body, ["return"])
        hindrance = self.hindrance(scope, self.loads, f"out[{self.at}]")
        return kernel.guarded(kernel.places(self.x, axes), body + hindrance)

    def _striding(self, body: Lines) -> Lines:
        dice, kernel = self.dice, self.kernel
        kernel.grid = grids.Grid((dice.randint(1, 9),), (dice.choice([1, 3, 8, 33, 64]),))
        kernel.active = [((0, *kernel.grid.threads, 1),)]
        start, step = grids.position(dice, 1, 0), grids.size(dice, 1, 0)
        return [f"for i in range({start}, {kernel.limit(self.x, 0)}, {step}):", *indented(body)]

    def _target(self, shape: Shape) -> Array:
        dice = self.dice
        dtype = dice.choice(_TYPES)
        style = dice.choice(["small", "small", "zero", "edges"])
        return self.arguments.array(dice.name("target"), dtype, shape, style, atomic=True)

    def _kind(self, target: Array) -> str:
        return self.dice.choice(_KINDS + _BITWISE * (not is_inexact(target.dtype)))

    def _update(self, scope: Scope, target: Array, indices: list[str], kind: str = "") -> Lines:
        dice, kind = self.dice, kind or self._kind(target)
        value = self.value(scope, self.loads).real()
        if is_inexact(target.dtype) and kind in ("add", "sub") and dice.chance(0.7):
            # Any grouping of these gives the same sum.
            value = Scalar(f"({value.to(INT64)} % 64 - 32) / 4", FLOAT64)
        array = target.text
        if len(indices) > 1 and dice.chance(0.3):
            array, indices = f"{array}[{indices[0]}]", indices[1:]
        elif dice.chance(0.2):
            array, indices = dice.choice(
                [(f"{array}.T", indices[::-1]), (f"{array}[::-1]", indices)]
            )
        operand = dice.choices(["1", value.to(target.dtype)], [1, 3])[0]
        return [f"cuda.atomic.{kind}({array}, ({', '.join(indices)}), {operand})"]

    def _repeated(self, scope: Scope, lines: Lines) -> Lines:
        """Perhaps under a condition, and in a loop that may end early."""
        dice = self.dice
        if dice.chance(0.75):
            return self.branching(scope, self.loads, lines, [])
        lines = self.branching(scope, self.loads, lines, ["break", "continue", "return"])
        return self.loop("k", "0", self.kernel.count(dice.randint(0, 3)).text, "1", lines)

    def _bin(self, count: int) -> str:
        return f"{self.loads[0].to(INT64)} * {self.dice.choice([1, 1, 32, 331])} % {count}"

    def _fixed(self, scope: Scope) -> Lines:
        dice, target = self.dice, self._target((3,))
        kind, lines = self._kind(target), []
        for _ in range(dice.choice([1, 1, 2])):
            index = dice.choice(["0", "1", "-1", self.kernel.count(2).text, "cuda.blockIdx.x % 3"])
            lines += self._repeated(scope, self._update(scope, target, [index], kind))
        return lines

    def _along_axis(self, scope: Scope) -> Lines:
        axis = self.dice.randrange(len(self.names))
        target = self._target((self.x.shape[axis],))
        return self._repeated(scope, self._update(scope, target, [self.names[axis]]))

    def _binned(self, scope: Scope) -> Lines:
        dice = self.dice
        shape = (dice.choice(_BINS),) if dice.chance(0.6) else tuple(dice.choices(_BINS[:6], k=2))
        indices = [self._bin(count) for count in shape]
        if math.prod(shape) < 100 and dice.chance(0.3):
            indices[0] = f"{self.names[0]} % {shape[0]}"
        return self._repeated(scope, self._update(scope, self._target(shape), indices))

    def _by_turn(self, scope: Scope) -> Lines:
        """As the sums of k-means are made."""
        rows, turns = self.dice.choice([1, 5, 40]), self.dice.randint(1, 5)
        target = self._target((rows, turns))
        update = self._update(scope.inner(Scalar("d", INT64)), target, [self._bin(rows), "d"])
        return self.loop("d", "0", self.kernel.limit(target, 1), "1", update)

    def _two_kinds(self, scope: Scope) -> Lines:
        target, row = self._target((4, 2)), self.dice.choice(["0", self._bin(4)])
        return [line for column in "01" for line in self._update(scope, target, [row, column])]

    def _observed(self, scope: Scope) -> Lines:
        """The thread's own element shows whether an update has been put off."""
        dice, target = self.dice, self._target(self.x.shape)
        lines = self._update(scope, target, self.names)
        if dice.chance(0.5):
            lines += self._update(scope, target, self.names)
        else:
            seen = self.arguments.array(dice.name("seen"), target.dtype, self.x.shape)
            lines.append(f"{seen}[{self.at}] = {target}[{self.at}]")
        return self.loop("k", "0", self.kernel.count(2).text, "1", lines)
