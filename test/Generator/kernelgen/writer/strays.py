"""Kernels whose indices stay in range at some sizes only, for the proofs and their conditions."""

from ..dtypes import FLOAT32, FLOAT64, INT32, INT64
from . import grids
from .cursors import Cursors
from .indices import Indices, Lines
from .kernel import Kernel
from .values import Array, Shape, indented, spelled

_BLOCKS = [(1,), (2,), (3,), (4,), (4,), (5,), (8,), (32,), (2, 2), (3, 2), (1, 3)]
#: Rows for every thread of any grid that the launches have.
_THREADS = 200


class Strays:
    """Each thread adds what it reads to `total`, and stores that at its end."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.dice, self.arguments = kernel, kernel.dice, kernel.arguments
        self.dice.rough = self.dice.records = False
        self.indices = Indices(kernel, self._picked)
        self._head: Lines = []
        self._inputs: list[Array] = []
        self._functions: list[str] = []
        self._has_tile = False

    def straying(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        block = dice.choice(_BLOCKS)
        kernel.grid = grids.Grid(tuple(dice.randint(1, 3 - (size > 4)) for size in block), block)
        kernel.active = [((0, threads, 1),) for threads in kernel.grid.threads]
        kernel.declares_types = dice.chance(0.15)
        rank = len(block)
        names = [*"ij"[:rank]]
        lines = [f"{name} = {grids.position(dice, rank, axis)}" for axis, name in enumerate(names)]
        lines.append("own = i" if rank == 1 else "own = j * cuda.gridsize(2)[0] + i")
        if dice.chance(0.3):
            names.insert(0, f"np.int64(cuda.{dice.choice(['threadIdx', 'blockIdx'])}.x)")
        body = [line for _ in range(dice.choice([1, 1, 1, 2, 2, 3])) for line in self._part(names)]
        self.arguments.array("out", FLOAT64, (_THREADS,))
        return [*lines, "total = 0.0", *self._head, *body, "out[own] = total"]

    def _array(self, shape: Shape) -> Array:
        dtype = self.dice.choice([INT32, INT64, FLOAT32, FLOAT64])
        return self.arguments.array(self.dice.name("a"), dtype, shape, "small")

    def _room(self, rank: int) -> Shape:
        return tuple(self.dice.choice([12, 30, 50, 70][: 6 - 2 * rank]) for _ in range(rank))

    def _picked(self, at: str) -> str:
        picks = self.arguments.array(self.dice.name("picks"), INT32, self._room(1), "small")
        return f"np.int64({picks}[{self.dice.choice([at, f'{at} % len({picks})'])}])"

    def _target(self, kind: str) -> tuple[str, list[str], Lines]:
        """What to index, its extents, and the lines that must follow."""
        dice, way = self.dice, self.dice.randrange(10)
        size, dtype = dice.choice([3, 4, 8, 9, 16]), spelled(dice.choice([INT32, FLOAT32]))
        if way == 0 and kind != "atomic":
            name = dice.name("local")
            self._head += [f"{name} = cuda.local.array({size}, {dtype})", f"{name}[:] = i"]
            return name, [dice.choice([str(size), f"len({name})"])], [f"total += {name}.sum()"]
        if way == 1 and kind == "read" and not self._has_tile and len(self.kernel.grid.block) == 1:
            self._has_tile, stop = True, size + dice.chance(0.15)
            self._head += [
                f"tile = cuda.shared.array({size}, {dtype})",
                f"for p in range(cuda.threadIdx.x, {stop}, cuda.blockDim.x):",
                "    tile[p] = p + cuda.blockIdx.x",
                "cuda.syncthreads()",
            ]
            return "tile", [str(size)], []
        rank = 1 + dice.chance(0.25)
        if kind == "read" and self._inputs and dice.chance(0.4):
            array = dice.choice(self._inputs)
        elif kind == "store" and dice.chance(0.7):
            # A row for each thread, so that no index makes a race.
            rows = self._array((_THREADS, *self._room(1)))
            return self._viewed(f"{rows}[own]", [f"{rows}.shape[1]"])
        else:
            array = self._array(self._room(rank))
            self._inputs += [array] * (kind == "read")
        return self._viewed(array.text, [f"{array}.shape[{at}]" for at in range(len(array.shape))])

    def _viewed(self, array: str, extents: list[str]) -> tuple[str, list[str], Lines]:
        """Now and then a view, which may be guarded by its base's extents."""
        dice = self.dice
        if dice.chance(0.75):
            return array, extents, []
        name, start, count = dice.name("v"), self.indices.offset(), self.indices.count()
        forms = [f"[{start}:]", f"[:{count}]", f"[i : i + {count}]", f"[i * {count} :]", "[1:-1]"]
        form = dice.choice([*forms, "[::-1]", "[::2]", "[i::3]", *[".T"] * 4 * (len(extents) - 1)])
        self._head.append(f"{name} = {array}{form}")
        own = [f"{name}.shape[{axis}]" for axis in range(len(extents))]
        return name, dice.choice([own, own, extents]), []

    def _part(self, names: list[str]) -> Lines:
        """An access, in its loops and under its guards."""
        dice, indices = self.dice, self.indices
        if dice.chance(0.3):
            array = self._array((dice.choice([12, 20, 30]),))
            return Cursors(indices, array.text, f"len({array})").any()
        kind = dice.choice(["read", "read", "read", "store", "store", "atomic"])
        array, extents, after = self._target(kind)
        loops, leave, outer = [], "return", names
        for _ in range(dice.choice([0, 0, 0, 1, 1, 1, 1, 2])):
            loops.append(indices.loop(name := dice.name("k"), names, dice.choice(extents)))
            names = [*names, name]
            leave = dice.choice(["break", "continue" if len(loops[-1]([])) == 1 else ""])

        lines, tests, keys = [], [], []
        for axis, extent in enumerate(extents):
            base = names[-1 - axis % len(names)]
            keys.append(key := dice.name("at"))
            lines.append(f"{key} = {indices.moved(base, names, extent)}")
            way = dice.randrange(10)
            if way <= 1:
                lines.append(f"{key} = {indices.confined(key, extent)}")
            elif way == 2:
                step = dice.choice([f"= {indices.slipped(f'{extent} - 1')}", f"-= {extent}"])
                lines += [f"if {key} >= {indices.slipped(extent)}:", f"    {key} {step}"]
            elif way <= 6:
                tests += indices.tests(dice.choice([key, key, base]), extent)
        if len(keys) == 2 and dice.chance(0.2):
            width = indices.limit(extents[1])
            lines.append(f"{keys[0]}, {keys[1]} = divmod({names[-1]}, {indices.slipped(width)})")
        if dice.chance(0.08):
            keys[-1] = f"np.{dice.choice(['int32', 'uint32', 'uint64', 'uint8'])}({keys[-1]})"

        before, ahead, access = self._access(kind, array, keys, bool(loops))
        if tests:
            access = indices.guarded(tests, access, leave)
        body = [*lines, *ahead, *access]
        for loop in reversed(loops):
            body = loop(body)
        if dice.chance(0.2):
            body = indices.guarded(indices.tests(dice.pick(outer), extents[0]), body, "return")
        return [*before, *body, *after]

    def _access(self, kind: str, array: str, keys: list[str], is_in_loop: bool) -> list[Lines]:
        """The lines before the loops, before the guard, and under it."""
        dice = self.dice
        if len(keys) == 2 and dice.chance(0.3):
            array, keys = f"{array}[{keys[0]}]", keys[1:]
        key = ", ".join(keys)
        element, way = f"{array}[{key}]", dice.randrange(8)
        if way == 0 and len(keys) == 1:
            return [[], [], [f"total += {self._function(kind)}({array}, {key}, i)"]]
        if kind == "atomic":
            return [[], [], [f"cuda.atomic.{dice.choice(['add', 'max'])}({array}, ({key}), i + 1)"]]
        if kind == "store":
            return [[], [], [f"{element} {dice.choice(['=', '=', '+='])} i + 50"]]
        value = dice.name("x")
        if way <= 2:
            return [[], [f"{value} = {element} * 2"], [f"total += {value}"]]
        if way == 3 and is_in_loop:
            # What the last round fetches is never used.
            return [[f"{value} = 0.0"], [], [f"total += {value}", f"{value} = {element} + 0.0"]]
        if way == 4:
            return [[], [], [f"if {element} > 0:", "    total += 3"]]
        return [[], [], [f"total += {element}"]]

    def _function(self, kind: str) -> str:
        """One that reads may serve several arrays, and fit only some."""
        dice = self.dice
        if kind == "read" and self._functions and dice.chance(0.7):
            return dice.choice(self._functions)
        name, slipped = dice.name("f"), self.indices.slipped
        body = {
            "read": ["return a[at] + 0.0"],
            "store": ["a[at] = n + 50", "return 1.0"],
            "atomic": ["cuda.atomic.add(a, at, 1)", "return 1.0"],
        }[kind]
        if dice.chance(0.5):
            body = [f"if at >= {slipped('len(a)')}:", "    return 0.0", *body]
        if dice.chance(0.25):
            body = ["if n > 4:", f"    return {name}(a, at, n // 2)", *body]
        head = ["@cuda.jit(device=True)", f"def {name}(a, at, n):"]
        self.kernel.definitions += [*head, *indented(body), ""]
        self._functions += [name] * (kind == "read")
        return name
