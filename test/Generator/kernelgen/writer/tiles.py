"""Kernels like a matrix product, whose loop reads each operand along one axis of the grid."""

import numpy as np

from ..dtypes import INT32, INT64, UINT64
from .crowds import Crowds
from .parts import Lines
from .values import Array, Scalar, Scope, constant, indented, plus, spelled

#: Around the sides of a block's results.
_EXTENTS = [9, 12, 16, 17, 31, 33, 48, 63, 64, 65, 70, 127, 129, 140]
#: Around the multiples of a chunk. From 65 on, no variant has the number as a constant.
_DEPTHS = [0, 12, 13, 15, 16, 17, 31, 32, 33, 47, 49, 64, 65, 66, 79, 80, 81]
#: The type of a counter, and where it starts.
_COUNTERS = [
    *[(INT64, 0)] * 12,
    *[(INT64, 1), (INT64, 3), (INT32, 0), (INT32, 2), (np.dtype("u4"), 1), (UINT64, 0)],
    *[(INT64, (1 << 31) - 20), (INT64, 1 << 40), (INT64, (1 << 63) - 83)],
]
_MISSES = ["ragged", "break", "store", "both sides", "sparing", "step", "overlap", "bond"]


class Tiles(Crowds):
    def tiled(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        # Records that are written anywhere count as written everywhere.
        self.arguments.shares_records = dice.chance(0.2)
        self.miss = dice.choice(_MISSES) if dice.chance(0.12) else ""
        self.depth = dice.choice(_DEPTHS)
        self.extents = dict(zip("ij", dice.choices(_EXTENTS, k=2), strict=True))
        if dice.chance(0.2):
            self.extents = {"h": dice.choice([1, 2, 3, 9])} | {
                name: min(extent, 65) for name, extent in self.extents.items()
            }
        names = "".join(self.extents)
        shape, self.at = tuple(self.extents.values()), ", ".join(names)
        self.out = self.array("out", shape, self.any_order(len(shape)))
        axes = dice.sample(range(len(shape)), len(shape))
        self.launch(tuple(shape[axis] for axis in axes))
        strides = dice.chance(0.02)
        places = [
            self.place(names[axis], shape[axis], kernel.limit(self.out, axis), strides)
            for axis in axes
        ]
        scope = self.scope.inner(*(place.index for place in places), *kernel.grid.builtins(dice))
        self.before: Lines = []
        self._around(scope, self.before, names)
        loop, results = self._loop(scope)
        after: Lines = []
        self._around(scope.inner(*results), after, names)
        if self.miss == "bond":
            results.append(self.bond())
        for number, result in enumerate(results):
            out = self.array(f"out{number}", shape) if number else self.out
            if dice.chance(0.3):
                result = self.value(scope, [result, *results])
            after.append(f"{out}[{self.at}] = {result.stored_as(out.dtype)}")
        return self.guarded(places, self.before + loop + after)

    def _around(self, scope: Scope, lines: Lines, names: str) -> None:
        """Adds some of what a thread may do before the loop or after it."""
        dice, own = self.dice, Scalar(f"out[{self.at}]", self.out.dtype)
        while dice.chance(0.4):
            way, side = dice.randrange(6), dice.choice(names)
            y = self.operand(dice.name("y"), (self.extents[side],))
            load = Scalar(f"{y}[{side}]", y.dtype)
            if way <= 1:
                lines += self.interruption(scope, [dice.choice([load, own])], names)
            elif way == 2:
                store = [f"{own} = {self.stored(scope, [load], self.out)}"]
                lines += self.branching(scope, [load], store, ["return"])
            elif way == 3:
                total, start = self.total(y.dtype)
                body = self.accumulate(total, scope, [load])
                lines += [start, *self.loop("p", "0", f"{dice.choice(names)} % 3", "1", body)]
                scope.add(total)
            else:
                value = self.value(scope, [dice.choice([load, own, Scalar(f"{y}[0]", y.dtype)])])
                value = self.called(value) if dice.chance(0.15) else value
                lines.append(f"{scope.define(dice.name('s'), value)} = {value}")

    def _load(self, side: str, round_: str) -> Scalar:
        """Of an operand that follows `side`, or no axis if that is empty."""
        dice, depth, name = self.dice, self.depth, self.dice.name("a")
        length, index = dice.choices(
            [
                (depth, round_),
                (depth + 1, f"{round_} + 1"),
                (2 * depth, f"2 * {round_}"),
                (depth, f"-1 - {round_}"),
            ],
            [16, 1, 1, 1 if round_ == "k" else 0],
        )[0]
        if not side:
            return self._element(self.operand(name, (length,)), [index])
        rows, row = self.extents[side], side
        if dice.chance(0.2):
            picks = self.operand(dice.name("y"), (rows,))
            picked = Scalar(f"{picks}[{side}]", picks.dtype).to(INT64)
            row = dice.name("row")
            self.before.append(f"{row} = {dice.choice([f'{picked} % {rows}', f'{side} // 2'])}")
        axes = [(rows, row), (length, index)][:: dice.choice([1, -1])]
        if "h" in self.extents and dice.chance(0.7):
            axes.insert(dice.choice([0, 0, 2]), (self.extents["h"], "h"))
        shape, indices = zip(*axes, strict=True)
        if self.miss == "overlap":
            self.miss, array = "", self.array(name, shape)
            beside = self.arguments.interleaved("beside", array)
            first = " and ".join(f"{each} == 0" for each in self.extents)
            self.before += [
                f"if {first} and {beside}.size:",
                f"    {beside}[{'0, ' * len(shape)}] = 1",
            ]
            return self._element(array, [*indices])
        array = self.operand(name, shape, self.any_order(len(shape)))
        if indices[0] == row and dice.chance(0.2):
            self.before.append(f"{(view := dice.name('v'))} = {array}[{row}]")
            return self._element(Array(view, array.dtype, shape[1:]), [*indices[1:]])
        return self._element(array, [*indices])

    @staticmethod
    def _element(array: Array, indices: list[str]) -> Scalar:
        return Scalar(f"{array}[{', '.join(indices)}]", array.dtype)

    def _head_of_loop(self) -> tuple[str, str]:
        """The `for`, and the number of a round."""
        dice = self.dice
        dtype, first = dice.choice(_COUNTERS)
        stop = self.arguments.number(dice.name("n"), dtype, first + self.depth).text
        if dtype == INT64 and first in (0, 1, 3) and dice.chance(0.6):
            stop = f"len({self.operand('rounds', (first + self.depth,))})"
        # An index that may be negative does not move evenly, so the start is mostly a literal.
        start, round_ = constant(first, dtype), "k" if dtype.kind == "i" else "np.int64(k)"
        if not 0 <= first <= 3 or dice.chance(0.3):
            round_ = f"({plus(round_, -first)})" if first else round_
        else:
            self.depth += first
            if dice.chance(0.2):
                given = self.arguments.number(dice.name("n"), dtype, first)
                start = dice.choice([f"max({given}, {constant(0, dtype)})"] * 3 + [given.text])
        if self.miss == "ragged":
            start, stop = f"np.int64({start})", f"np.int64({stop}) - j % 3"
        return f"for k in range({start}, {stop}{', 2' * (self.miss == 'step')}):", round_

    def _loop(self, scope: Scope) -> tuple[Lines, list[Scalar]]:
        dice = self.dice
        head, round_ = self._head_of_loop()
        sides = ["i", "j", *dice.choices(["i", "j", ""], k=dice.choice([0, 0, 0, 1, 2]))]
        loads = [self._load(side, round_) for side in sides]
        names = [Scalar(dice.name("u"), load.dtype) for load in loads]
        body = [f"{name} = {load}" for name, load in zip(names, loads, strict=True)]
        counter = Scalar("np.int64(k)", INT64)
        outer, scope = scope, scope.inner(counter)
        if self.miss == "both sides":
            both = self.operand("both", (5, self.depth))
            names.append(Scalar(f"both[(i + j) % 5, {round_}]", both.dtype))
        if self.miss == "sparing":
            names[1] = Scalar(
                f"({loads[1]} if {names[0].real()} > 0 else {names[1]})", loads[1].dtype
            )
            body[1] = f"{body[1].split(' = ')[0]} = {spelled(loads[1].dtype)}(1)"

        starts, results = [], []
        if dice.chance(0.2):
            total = Scalar(f"out[{self.at}]", self.out.dtype)
        else:
            total, start = self.total(names[0].dtype)
            if dice.chance(0.2):
                start = f"{total} = {self.scalars.any(outer, 1).to(total.dtype)}"
            starts.append(start)
        results.append(total)
        term = names[0]
        if dice.chance(0.5) and total.dtype.kind != "c":
            body += self.product(total, names[0], names[1])
            rest = names[2:]
        else:
            rest = names[1:]
        if rest:
            for name in rest:
                term = self.joined(term, name)
            body += self.accumulate(total, scope, [term, *names])
        while len(results) < 3 and dice.chance(0.35):
            # These may follow one side only, or none.
            name = dice.choice(names)
            other, start = self.total(name.dtype)
            starts.append(start)
            results.append(other)
            update = self.accumulate(other, scope, [name])
            if dice.chance(0.4):
                test = f"if {name.real()} > {dice.choice(names).real()}:"
                update = [test, f"    {other} = {counter.to(other.dtype)}"]
            body += update
        if self.miss == "break":
            body += [f"if {names[0].real()} > 9:", "    break"]
        if self.miss == "store":
            last = self.array("last", (*self.out.shape, 2))
            body.append(f"last[{self.at}, np.int64(k) % 2] = {total.stored_as(last.dtype)}")
        return [*starts, head, *indented(body)], results
