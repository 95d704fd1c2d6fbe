"""Kernels with a long loop whose rounds all threads share, which merged threads run in step."""

from ..dtypes import INT64
from .crowds import Crowds
from .parts import Lines
from .values import Scalar, Scope, Shape, indented, plus

#: From 65 on, no variant has the number as a constant. Rounds are grouped in fours.
_TAPS = [0, 41, 45, 64, 65, 66, 67, 68, 90]
_WINDOWS = [(7, 7), (7, 7), (9, 9), (5, 11), (15, 15), (2, 67), (66, 1), (0, 70), (3, 3)]
_MISSES = ["ragged", "break", "bent", "bent", "narrow", "result", "carried", "triangle"]


class Filters(Crowds):
    def filtered(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        self.miss = dice.choice(_MISSES) if dice.chance(0.15) else ""
        if dice.chance(0.5):
            window, shape = (dice.choice(_TAPS),), (dice.randint(200, 3000),)
        else:
            window = dice.choice(_WINDOWS)
            shape = tuple(dice.randint(128, 150) for _ in window)
        rank = len(shape)
        order, names = self.any_order(rank), "ij"[:rank]
        # Threads are merged only if that saves many loads.
        self.arguments.is_tidy = dice.chance(0.9)
        self.arguments.shares_records = False
        out, w = self.array("out", shape, order), self.operand("w", window)
        axes = order[:: -1 if dice.chance(0.85) else 1]
        self.launch(tuple(shape[axis] for axis in axes))
        places = [self.place(names[axis], shape[axis], kernel.limit(out, axis)) for axis in axes]
        scope = self.scope.inner(*(place.index for place in places), *kernel.grid.builtins(dice))

        is_table, is_padded = dice.chance(0.15), dice.chance(0.2)
        grown = tuple(n + size * is_padded for n, size in zip(shape, window, strict=True))
        x = self.operand("x", grown, order)
        counters = "pq"[:rank]
        # A guard that might overflow, as with any 64-bit number, is not tested ahead.
        bounds = [
            f"w.shape[{axis}]" if dice.chance(0.6) else kernel.limit(w, axis)
            for axis in range(rank)
        ]
        indices, tests = [], []
        for axis, (name, counter) in enumerate(zip(names, counters, strict=True)):
            index, own = f"{name} + {counter}", []
            if is_table:
                index = name
            elif not is_padded:
                index, own = self._near_edges(name, counter, bounds[axis], kernel.limit(x, axis))
            indices.append(index)
            tests.append(own)
        tests[-1] += self._further_tests(names, counters, window)
        loads = [
            Scalar(f"x[{', '.join(indices)}]", x.dtype),
            Scalar(f"w[{', '.join(counters)}]", w.dtype),
        ]
        element = Scalar(f"out[{', '.join(names)}]", out.dtype)
        starts, body, result = self._round(scope, loads, element)

        for axis in reversed(range(rank)):
            if axis and dice.chance(0.6):
                tests[axis], tests[0] = tests[0] + tests[axis], []
            body = self._loop(counters[axis], bounds[axis], self._tested(tests[axis], body))
        store = [f"{element} = {result.stored_as(out.dtype)}"]
        if self.miss == "result":
            store = [f"if i > seen * {dice.choice([1, 3])}:", *indented(store)]
        before = self.interruption(scope, [element], names) if dice.chance(0.05) else []
        return self.guarded(places, [*before, *starts, *body, *store])

    def _near_edges(self, name: str, counter: str, size: str, limit: str) -> tuple[str, list[str]]:
        """An index that may leave the array, and the tests that keep it inside."""
        dice = self.dice
        index = dice.choice(
            [f"{name} + {counter} - {size} // 2"] * 3
            + [
                f"{name} - {counter} + {size} // 2",
                plus(f"{name} + {counter}", dice.randint(-9, 0)),
            ]
        )
        if dice.chance(0.05):
            return f"min(max({index}, 0), {limit} - 1)", []
        return index, dice.choice(
            [[f"0 <= {index} < {limit}"], [f"{index} >= 0", f"{index} < {limit}"]]
        )

    def _further_tests(self, names: str, counters: str, window: Shape) -> list[str]:
        """What holds in the first round and in the last may fail between them."""
        dice, name = self.dice, self.dice.choice(names)
        counter, size = dice.choice([*zip(counters, window, strict=True)])
        if self.miss == "bent":
            offset = f"({counter} - {size // 2})"
            forms = [f"{offset} * {offset} > {name}"] * 4
            return [dice.choice([*forms, f"abs{offset} > {name}", f"{name} + {counter} != 50"])]
        if self.miss == "narrow":
            return [f"np.int8({name} + {counter} * 43) < 50"]
        if self.miss == "carried":
            return [f"seen + {name} < 120"]
        if dice.chance(0.8):
            return []
        forms = [f"{name} + {dice.choice([2, -3])} * {counter} > 9", f"{name} * {counter} < 900"]
        return [dice.choice([*forms, f"{counters[0]} * {counters[-1]} + 5 < {name}"])]

    def _round(
        self, scope: Scope, loads: list[Scalar], element: Scalar
    ) -> tuple[Lines, Lines, Scalar]:
        """The lines that start the totals, those of a round, and the result."""
        dice = self.dice
        total, start = (element, "pass") if dice.chance(0.08) else self.total(loads[0].dtype)
        starts, result = [start], total
        if dice.chance(0.8) and total.dtype.kind != "c":
            body = self.product(total, *loads)
        else:
            body = self.accumulate(total, scope, [self.joined(*loads), *loads])
        if self.miss in ("result", "carried") or dice.chance(0.2):
            starts.append("seen = 0")
            body.append(dice.choice(["seen += 1", "seen = 40"]))
            result = self.joined(total, Scalar("seen", INT64))
        if self.miss == "break":
            body += [f"if {loads[0].real()} > 9:", "    break"]
        return starts, body, result

    def _tested(self, tests: list[str], body: Lines) -> Lines:
        if not tests:
            return body
        if self.dice.chance(0.8):
            return [f"if {' and '.join(tests)}:", *indented(body)]
        return [f"if {' or '.join(f'not ({test})' for test in tests)}:", "    continue", *body]

    def _loop(self, counter: str, stop: str, body: Lines) -> Lines:
        dice, start = self.dice, self.dice.choice(["0"] * 12 + ["1", "2"])
        if self.miss == "ragged":
            start = "i % 3"
        elif self.miss == "triangle" and counter == "q":
            start = "p"
        step = dice.choice("111111111123")
        if dice.chance(0.1):
            return self.loop(counter, start, stop, step, body)
        return [f"for {counter} in range({start}, {stop}, {step}):", *indented(body)]
