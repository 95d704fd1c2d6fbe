"""The parts of kernels in which thousands of threads work, in blocks of any shape.

The oracle runs only a few of those threads, and cannot vouch for the others. So by the way that
these kernels are written, each thread stays within its arrays and writes only its own elements.
"""

import math

from ..case import MANY_THREADS, SOME_THREADS
from ..dtypes import INT32, INT64
from . import grids
from .kernel import Kernel
from .parts import Lines, Parts
from .values import Array, Scalar, Scope, Shape, constant, indented, plus

_BLOCKS = {
    1: [(32,), (64,), (128,), (256,), (100,), (33,), (7,), (2,), (1,), (1024,)],
    2: [(16, 16), (16, 16), (32, 8), (8, 32), (32, 32), (1, 64), (64, 1), (1, 1), (5, 3), (3, 33)],
    3: [
        (8, 8, 4),
        (4, 4, 4),
        (32, 4, 2),
        (1, 16, 16),
        (16, 1, 4),
        (1, 1, 32),
        (3, 5, 2),
        (1, 1, 1),
    ],
}
_MOST_BLOCKS_ALONG_Y = 65535
#: If x becomes the real y, it then has more blocks than a grid can.
_SPILLING_THREADS = 1 << 25


class Crowds(Parts):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(kernel)
        kernel.is_dense = True
        # The passes follow a field's view, but not the field of an element.
        kernel.indexes_plainly = self.dice.chance(0.2)
        kernel.declares_types = self.dice.chance(0.25)
        #: Those that nothing writes.
        self._operands: list[Array] = []
        #: The lines before the guard, and the tests that are true of one of the oracle's threads.
        self._head: Lines = []
        self._is_chosen: list[str] = []

    def launch(self, extents: Shape) -> None:
        """Chooses a grid that has about so many threads, but for one axis that makes it large."""
        dice, rank = self.dice, len(extents)
        block = dice.choice(_BLOCKS[rank])
        blocks = [
            max(-(-extent // size) + dice.choice([0, 0, 0, 1, -1]), 1)
            for extent, size in zip(extents, block, strict=True)
        ]
        least, axis = SOME_THREADS * dice.chance(0.95), dice.randrange(rank)
        if self.kernel.is_large:
            least = MANY_THREADS
            if rank == 2 and math.prod(block) >= 64 and dice.chance(0.05):
                least, axis = _SPILLING_THREADS, 0
        others = math.prod([*blocks, *block]) // blocks[axis]
        blocks[axis] = max(blocks[axis], -(-least // others))
        if axis:
            blocks[axis] = min(blocks[axis], _MOST_BLOCKS_ALONG_Y)
        self.kernel.grid = grids.Grid(tuple(blocks), block)
        self.kernel.active = []

    def place(self, name: str, extent: int, limit: str, may_stride: bool = False) -> grids.Place:
        """For the next axis of the grid. With `may_stride`, its line may be the head of a loop."""
        dice, kernel = self.dice, self.kernel
        rank, axis = len(kernel.grid.block), len(kernel.active)
        threads, at = kernel.grid.threads[axis], grids.position(dice, rank, axis)
        size, conditions = grids.size(dice, rank, axis), [f"{name} < {limit}"]
        way = dice.choice(["first"] * 5 + ["last", "shifted"])
        # The array often goes on beyond the grid, where a thread too many would write.
        first = max(threads - dice.randint(extent // 2 + 1, extent + 1), 0) * (way == "shifted")
        count = min(extent, threads - first)
        indices = dice.choice([0, count - 1]), dice.randrange(count)
        positions = [threads - 1 - index if way == "last" else first + index for index in indices]
        kernel.active.append(tuple((position, position + 1, 1) for position in positions))
        self._is_chosen.append(f"{name} == {indices[1]}")

        line = f"{name} = {size} - 1 - {at}" if way == "last" else f"{name} = {plus(at, -first)}"
        if may_stride and way == "first" and extent < 40 * threads:
            line, conditions = f"for {name} in range({at}, {limit}, {size}):", []
        elif first:
            conditions.insert(0, f"0 <= {name}")
        elif threads <= extent and dice.chance(0.5):
            conditions = []
        return grids.Place(Scalar(name, INT64, (0, extent - 1)), line, conditions, ())

    def guarded(self, places: list[grids.Place], body: Lines) -> Lines:
        dice = self.dice
        loops = [place.line for place in places if place.line.startswith("for")]
        tests = [test for place in places for test in place.conditions]
        for loop in dice.sample(loops, len(loops)):
            body = [loop, *indented(body)]
        if tests and dice.chance(0.5):
            body = [f"if {' and '.join(tests)}:", *indented(body)]
        elif tests:
            body = [f"if not ({' and '.join(tests)}):", "    return", *body]
        self._share_operands()
        return [*self._head, *(place.line for place in places if place.line not in loops), *body]

    def array(self, name: str, shape: Shape, order: list[int] | None = None) -> Array:
        """`order` has the axes from the coarsest in memory to the finest."""
        array = self.input(name, shape)
        if order is not None:
            self.arguments.reorder(array, order)
        return array

    def operand(self, name: str, shape: Shape, order: list[int] | None = None) -> Array:
        """An array that nothing writes, so that its elements may lie on each other."""
        self._operands.append(array := self.array(name, shape, order))
        return array

    def _share_operands(self) -> None:
        """It comes last, so that no array to be written takes such a layout."""
        for array in self._operands:
            if self.dice.chance(0.12):
                axis = self.dice.randrange(len(array.shape))
                self.arguments.set_stride(array, axis, self.dice.choice([0, 0, 1, -1]))

    def any_order(self, rank: int) -> list[int]:
        axes = [*range(rank)]
        return self.dice.choice([axes, axes, axes[::-1], self.dice.sample(axes, rank)])

    def called(self, value: Scalar) -> Scalar:
        """Passes it through a device function, which may read a position or stay a function."""
        dice, name = self.dice, self.dice.name("f")
        test = dice.choice(["n % 3", "n % 3", "(cuda.threadIdx.x + cuda.blockIdx.y) % 3"])
        body = [f"return v if {test} else w"]
        if dice.chance(0.25):
            body = ["if n > 4:", f"    return {name}(w, v, n - 2)", *body]
        head = ["@cuda.jit(device=True)", f"def {name}(v, w, n):"]
        self.kernel.definitions += [*head, *indented(body), ""]
        return Scalar(f"{name}({value}, {constant(3, value.dtype)}, i % 7)", value.dtype)

    def interruption(self, scope: Scope, loads: list[Scalar], names: str) -> Lines:
        """What some threads do beside their work, or in its place."""
        dice, way = self.dice, self.dice.randrange(5)
        if way == 0 and self._is_chosen:
            test = " and ".join(self._is_chosen)
            return dice.choice(
                [[f"assert not ({test})"], [f"if {test}:", "    raise ValueError('planned')"]]
            )
        if way == 1:
            return self.atomic(scope, loads)
        test = f"{loads[0].real()} > {dice.choice([0, 8, 30])}"
        if way <= 3:
            one, other = dice.choice(names), dice.choice(names)
            test = (
                f"{one} > {plus(other, dice.randint(0, 20))}" if one != other else f"{one} % 5 == 1"
            )
        return [f"if {test}:", "    return"]

    def bond(self) -> Scalar:
        """A value by which a thread could tell that its block is another."""
        if self.dice.chance(0.5):
            return Scalar("cuda.laneid", INT32)
        slot = "(cuda.threadIdx.z * cuda.blockDim.y + cuda.threadIdx.y) * cuda.blockDim.x"
        self._head += [
            f"slots = cuda.shared.array({math.prod(self.kernel.grid.block)}, np.int64)",
            f"slot = {slot} + cuda.threadIdx.x",
            "slots[slot] = cuda.blockIdx.x + 3 * cuda.blockIdx.y + 7 * cuda.blockIdx.z",
            "cuda.syncthreads()",
        ]
        return Scalar("slots[slot]", INT64)
