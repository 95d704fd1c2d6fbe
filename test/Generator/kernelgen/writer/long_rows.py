"""Kernels in which each thread of a whole warp walks a row that is long enough to fetch."""

from ..dtypes import INT64
from . import grids
from .parts import Lines, Parts
from .values import Array, Scalar, indented, plus

#: Around the multiples of a chunk, and the largest constant of a variant.
_LENGTHS = [12, 17, 33, 35, 40, 63, 64, 65, 66, 70, 97]


class LongRows(Parts):
    def walking(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        count, length = dice.choice([32, 32, 33, 37]), dice.choice(_LENGTHS)
        block = dice.choice([32, 32, 64, 100, 256, 1024])
        kernel.grid = grids.Grid((-(-count // block),), (block,))
        # A flat array holds the rows end to end.
        self.width = kernel.count(length).text if dice.chance(0.2) else None
        x = self.input("x", (count * length,) if self.width else (count, length))
        sums = self.input("sums", (count,))
        [place] = kernel.places(sums, [0])
        scope = self.scope.inner(place.index, Scalar("k", INT64))
        stop = self.width or kernel.limit(x, 1)

        back = dice.choice([0, 0, 0, 1, 2, 5])
        row = dice.choice(["i"] * 4 + [f"(i * 7 + 3) % {count}", "i - i % 2"])
        loads = [self.element(x, "k", row)]
        if back:
            loads.append(self.element(x, plus("k", -back), row))
        if dice.chance(0.3):
            loads.append(self.element(self.input("y", x.shape), "k"))
        elif dice.chance(0.3):
            loads.append(Scalar("w[k]", self.input("w", (length,)).dtype))
        dice.shuffle(loads)
        if dice.chance(0.3):
            # With too short a table, the lanes fail in different rounds.
            table = self.input("table", (size := dice.choice([7, 41, 300]),))
            loads.insert(0, Scalar(f"table[{loads[0].to(INT64)} % {size}]", table.dtype))

        total, start = self.total(x.dtype)
        body = self.accumulate(total, scope, loads) if dice.chance(0.6) else []
        if not body or dice.chance(0.5):
            out = self.output(x, [0]) if row == "i" else self.input("out", x.shape)
            element = self.element(out, dice.choice(["k"] * 4 + [f"{length - 1} - k"]))
            value = self.stored(scope, [*loads, total][:: dice.choice([1, -1])], out)
            store = [f"{element} {dice.choice(['=', '=', '+='])} {value}"]
            store = self.branching(scope, loads, store, ["continue"])
            body = body + store if dice.chance(0.5) else store + body
            if dice.chance(0.2):
                body += self.accumulate(total, scope, [element])

        # Without the test, an index before the row counts from the end.
        first = dice.choice([str(back), str(back), f"{back} + i % 3", "0"])
        if first == "0" and back and dice.chance(0.7):
            body = [f"if k >= {back}:", *indented(body)]
        stop = dice.choice([stop] * 3 + [f"{stop} - i % 11", f"{stop} * (i % 5 > 0)"])
        loop = self.loop("k", first, stop, dice.choice("111112"), body)
        return kernel.guarded([place], [start, *loop, f"sums[i] = {total.stored_as(sums.dtype)}"])

    def element(self, array: Array, column: str, row: str = "i") -> Scalar:
        if self.width:
            return Scalar(f"{array}[({row}) * {self.width} + {column}]", array.dtype)
        index = self.dice.choice([f"[{row}, {column}]"] * 3 + [f"[{row}][{column}]"])
        return Scalar(f"{array}{index}", array.dtype)
