"""Kernels of the shapes that people write for speed, which the loop and thread passes look for."""

from ..dtypes import FLOAT32, FLOAT64, HALVES, INT32, INT64
from ..oracle.scalars import common_type
from . import grids
from .parts import Lines, Parts
from .values import Array, Scalar, indented, plus

#: Around the multiples of a batch, and the largest constant of a variant.
_COUNTS = [0, 1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 70]


class Loops(Parts):
    def elementwise(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        rank = dice.choice([1, 1, 1, 2, 2, 3])
        extents = kernel.launch(tuple(dice.randint(1, [130, 12, 5][rank - 1]) for _ in range(rank)))
        axes = [*range(rank)][:: dice.choice([1, -1])]
        shape = tuple(extents[axis] for axis in axes)
        x = self.input("x", shape)
        out = self.output(x, [0])
        places = kernel.places(out, axes)
        at = ", ".join(places[axis].index.text for axis in axes)
        loads = [Scalar(f"x[{at}]", x.dtype)]
        if dice.chance(0.6):
            y = self.input("y", shape[-1:])
            index = places[axes[-1]].index
            spelling = dice.choice([index, index, index, f"-1 - {index}", f"{index} // 2", "0"])
            loads.append(Scalar(f"y[{spelling}]", y.dtype))
        scope = self.scope.inner(*(place.index for place in places), *kernel.grid.builtins(dice))
        element = f"{out}[{at}]"
        body = self.near(scope, loads, shape, at)
        body.append(f"{element} {dice.choice(['=', '=', '+='])} {self.stored(scope, loads, out)}")
        body = self.branching(scope, loads, body, ["return"])
        if dice.chance(0.2):
            body += self.atomic(scope, loads)
        has_atomics = out.dtype in (INT32, INT64, FLOAT32, FLOAT64)
        if has_atomics and self.arguments.takes_atomics(out) and dice.chance(0.1):
            old = self.arguments.array("old", out.dtype, shape)
            body.append(f"{old}[{at}] = cuda.atomic.add({out}, ({at}), {loads[-1].to(out.dtype)})")
        return kernel.guarded(places, body + self.hindrance(scope, loads, element))

    def groups(self) -> Lines:
        """Each thread has a few neighbouring elements of flat arrays, which wide accesses take."""
        dice, kernel = self.dice, self.kernel
        [count] = kernel.launch((dice.randint(1, 40),))
        width, skipped = dice.choice([1, 2, 2, 3, 4, 4, 8]), dice.choice([0, 0, 0, 1, 2, 4])
        width = min(width, 3) if kernel.is_dense else width
        x = self.input("x", (count * width + skipped,))
        out = self.output(x, [0])
        [place] = kernel.places(Array("", x.dtype, (count,)), [0])
        scale = dice.choice([width, width, kernel.count(width)])
        scope, body = self.scope.inner(place.index, *kernel.grid.builtins(dice)), []

        def element(array: Array, member: int) -> Scalar:
            forms = [f"[{plus(f'{scale} * i', skipped + member)}]"] * 3
            forms += [f"[{skipped}:][i * {scale} + {member}]", f"[{skipped + member}::{scale}][i]"]
            return Scalar(f"{array}{dice.choice(forms)}", array.dtype)

        for member in dice.choice([range(width), dice.choices(range(width), k=3)]):
            # A later statement may read what an earlier one wrote.
            other = element(dice.choice([x, x, out]), dice.randrange(width))
            value = self.stored(scope, [element(x, member), other], out)
            body.append(f"{element(out, member)} = {value}")
        return kernel.guarded([place], body)

    def grid_stride(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        if kernel.is_large:
            kernel.grid, kernel.is_dense = grids.large(dice, 1), True
            [threads] = kernel.grid.threads
            count = dice.randint(threads // 2, 2 * threads + 9)
            kernel.active = [grids.sample(dice, threads, 1)]
        else:
            kernel.grid = grids.Grid((dice.randint(1, 3),), (dice.choice([1, 1, 2, 3, 4, 8, 32]),))
            [threads] = kernel.grid.threads
            count = min(dice.choice(_COUNTS), 400 // threads) * threads + dice.randrange(threads)
            kernel.active = [((0, threads, 1),)]
        x = self.input("x", (count,))
        scope = self.scope.inner(Scalar("i", INT64), *kernel.grid.builtins(dice))
        loads = [Scalar("x[i]", x.dtype)]
        if dice.chance(0.5):
            y = self.input("y", (count + 1,))
            anywhere = f"{loads[0].to(INT64)} % {count + 1}"
            index = dice.choice(["i", "i", "i + 1", "-1 - i", anywhere])
            loads.append(Scalar(f"y[{index}]", y.dtype))
        before, body, after = [], self.near(scope, loads, x.shape, "i"), []
        for work in dice.sample(["store", "store", "total", "atomic"], dice.choice([1, 1, 2])):
            if work == "store" and "out" not in self.arguments.values:
                # A shift by whole turns makes a thread read what it wrote a few turns before.
                turns = [0, 1, 1, 2, 3, 5, -1, -2] if not kernel.is_large else [0]
                out = self.output(x, [turn * threads for turn in turns])
                line = f"{out}[i] {dice.choice(['=', '=', '+='])} {self.stored(scope, loads, out)}"
                body += self.branching(scope, loads, [line], ["continue", "break", "return"])
            elif work == "atomic":
                body += self.branching(scope, loads, self.atomic(scope, loads), ["continue"])
            else:
                total, start = self.total(x.dtype)
                sums = self.arguments.array(dice.name("sums"), total.dtype, (threads,))
                lines = self.accumulate(total, scope, loads)
                before.append(start)
                body += self.branching(scope, loads, lines, ["continue", "break"])
                after.append(f"{sums}[cuda.grid(1)] = {total}")
        first, step = grids.position(dice, 1, 0), grids.size(dice, 1, 0)
        return before + self.loop("i", first, kernel.limit(x, 0), step, body) + after

    def rows(self) -> Lines:
        """Each thread reduces or rewrites a row or a column."""
        dice, kernel = self.dice, self.kernel
        [count] = kernel.launch((dice.randint(1, 9),))
        length = dice.choice([1, 2, 3, 4] if kernel.is_dense else _COUNTS)
        axis = dice.choice([1, 1, 0])
        x = self.input("x", (count, length) if axis else (length, count))
        w, out = self.input("w", (length,)), self.input("out", (count,))
        [place] = kernel.places(out, [0])
        at, whole = ("i, {}", "i") if axis else ("{}, i", ":, i")
        loads = [Scalar(f"x[{at.format('k')}]", x.dtype), Scalar("w[k]", w.dtype)]
        scope = self.scope.inner(place.index, Scalar("k", INT64), *kernel.grid.builtins(dice))
        way, start = dice.randrange(6), dice.choice(["0", "0", "0", "1", "i % 3"])
        # A sum of 16-bit floats has a rule of its own.
        if way == 0 or (x.dtype in HALVES and dice.chance(0.4)):
            row = f"x[{whole}]{dice.choice(['', '', '[::-1]', '[1:]', '[::2]', '[i % 3:]'])}"
            real, dtype = Array(row, x.dtype, None).real(), common_type(x.dtype, w.dtype)
            forms = [(f"{row}.sum()", x.dtype), (f"np.count_nonzero({real} > 1)", INT64)]
            forms.append((f"({row} + w[0]).sum()", dtype))
            forms += [(f"{real}.max()", real.dtype), (f"{real}.argmin()", INT64)] * (length > 2)
            if not dice.rounds_products(dtype):
                forms.append((f"(x[{whole}] * w).sum()", dtype))
                forms += [(f"np.dot(x[{whole}], w)", dtype)] * (dtype not in HALVES)
            # At -O0 an expression allocates, and a million threads would fill the heap.
            value = Scalar(*(forms[0] if kernel.is_dense else dice.choice(forms)))
            value = value.stored_as(out.dtype)
            return kernel.guarded([place], [f"out[i] = {value}"])
        before, after = [], []
        if way == 1:
            y = self.output(x, [0] if axis else [0, 1, 2, 3, -1], "y")
            body = [f"{y}[{at.format('k')}] = {self.stored(scope, loads, y)}"]
        elif way == 2:
            back = dice.randint(1, 5)
            start, loads[0] = str(back), Scalar(f"x[{at.format(f'k - {back}')}]", x.dtype)
            body = [f"x[{at.format('k')}] += {self.stored(scope, loads, x)}"]
        elif way == 3:
            if length and axis and dice.chance(0.3):
                # The total is an element of the row.
                out = self.arguments.column("sums", x, dice.randrange(length))
            body = self.accumulate(Scalar(f"{out}[i]", out.dtype), scope, loads)
        else:
            total, line = self.total(x.dtype)
            before, after = [line], [f"out[i] = {total.stored_as(out.dtype)}"]
            body = self.accumulate(total, scope, loads)
        body = self.branching(scope, loads, body, ["continue", "break", "return"])
        stop = kernel.limit(*dice.choice([(x, axis), (w, 0)]))
        loop = self.loop("k", start, stop, dice.choice("111123"), body)
        return kernel.guarded([place], before + loop + after)

    def window(self) -> Lines:
        """Each thread reads around its own element, in one or two dimensions."""
        dice, kernel = self.dice, self.kernel
        rank = dice.choice([1, 1, 2])
        extents = kernel.launch(tuple(dice.randint(1, [40, 7][rank - 1]) for _ in range(rank)))
        axes = [*range(rank)][:: dice.choice([1, -1])]
        shape = tuple(extents[axis] for axis in axes)
        x, out = self.input("x", shape), self.input("out", shape)
        places = kernel.places(out, axes)
        centres = [places[axis].index for axis in axes]
        element = f"out[{', '.join(map(str, centres))}]"
        radius = dice.randint(0, [6, 2][rank - 1])
        behind = str(radius) if dice.chance(0.5) else kernel.count(radius).text
        ahead = dice.choice([f"{behind} + 1", f"{behind} + 1", "1", behind])
        limits = [kernel.limit(x, axis) for axis in range(rank)]
        scope = self.scope.inner(*centres, *kernel.grid.builtins(dice))
        total, start = self.total(x.dtype)

        if dice.chance(0.35):
            slices = []
            for at, limit in zip(centres, limits, strict=True):
                low = dice.choice([f"max({at} - {behind}, 0)"] * 3 + [f"{at} - {behind}", at])
                high = dice.choice([f"{at} + {ahead}", f"min({at} + {ahead}, {limit})"])
                slices.append(f"{low}:{high}")
            lines = [f"v = x[{', '.join(slices)}]{dice.choice(['', '', '', '[::-1]'])}"]
            if rank == 1 and dice.chance(0.5):
                body = self.accumulate(total, scope, [Scalar("v[p]", x.dtype)])
                loop = self.loop("p", "0", "len(v)", "1", body)
                store = f"{element} = {total.stored_as(out.dtype)}"
                return kernel.guarded(places, [*lines, start, *loop, store])
            v = Array("v", x.dtype, None)
            whole, real = f"{v.stored_as(out.dtype)}.sum()", v.real()
            forms = [whole, f"{whole} + v.size", f"{real}.max()", f"{real}.argmin()"]
            store = f"{element} = {dice.choice(forms)}"
            return kernel.guarded(places, [*lines, "if v.size:", f"    {store}"])

        loops, indices, tests = [], [], []
        for name, at, limit in zip("pq", centres, limits, strict=False):
            way, index = dice.randrange(6), f"{at} + {name}"
            bounds = f"-{behind}", ahead
            if way <= 1:
                bounds, index = (f"max({at} - {behind}, 0)", f"min({at} + {ahead}, {limit})"), name
            elif way == 2:
                index = f"min(max({index}, 0), {limit} - 1)"
            elif way == 3:
                index = f"max(0, min({plus(index, dice.randint(-1, 1))}, {limit} - 1))"
            elif way == 4:
                tests.append(f"0 <= {index} < {limit}")
            else:
                index = f"({index}) % {limit}"
            loops.append((name, *bounds))
            indices.append(index)
            scope.add(Scalar(name, INT64))
        loads = [Scalar(f"x[{', '.join(indices)}]", x.dtype)]
        if dice.chance(0.2):
            total, start = Scalar(element, out.dtype), "pass"
        body = self.branching(scope, loads, self.accumulate(total, scope, loads), ["break"])
        if tests:
            body = [f"if {' and '.join(tests)}:", *indented(body)]
        for loop in reversed(loops):
            body = self.loop(*loop, "1", body)
        return kernel.guarded(places, [start, *body, f"{element} = {total.stored_as(out.dtype)}"])
