"""Launches, and the ways in which a kernel finds its place in one."""

import math
from dataclasses import dataclass

from ..case import MANY_THREADS
from ..dtypes import INT32, INT64
from .values import Dice, Scalar, Shape, plus

_BLOCKS = {
    1: [(32,), (64,), (128,), (256,), (96,), (100,), (7,), (1024,)],
    2: [(16, 16), (32, 8), (32, 4), (8, 8), (64, 1), (1, 32), (5, 3)],
    3: [(8, 8, 4), (32, 4, 2), (16, 4, 1), (4, 1, 8), (3, 5, 2)],
}
_SMALL_BLOCKS = [1, 2, 3, 4, 8]

Ranges = tuple[tuple[int, int, int], ...]


@dataclass
class Grid:
    blocks: Shape
    block: Shape

    @property
    def threads(self) -> Shape:
        return tuple(a * b for a, b in zip(self.blocks, self.block, strict=True))

    @property
    def is_large(self) -> bool:
        return math.prod(self.threads) >= MANY_THREADS

    def builtins(self, dice: Dice) -> list[Scalar]:
        """Now and then, some of what tells threads apart."""
        names = ["threadIdx", "blockIdx", "gridDim", "blockDim"]
        return [
            Scalar(f"cuda.{dice.choice(names)}.{dice.choice('xyz'[: len(self.block)])}", INT32)
            for _ in range(dice.choice([0, 0, 0, 1, 2]))
        ]


def covering(dice: Dice, extents: Shape) -> Grid:
    """A small grid that has about as many threads as `extents` elements."""
    if len(extents) == 1 and dice.chance(0.5):
        block = dice.choice(_BLOCKS[1][:-1])
    else:
        block = tuple(dice.choice(_SMALL_BLOCKS) for _ in extents)
    blocks = (
        max(-(-n // size), 1) + dice.choice([0, 0, 1])
        for n, size in zip(extents, block, strict=True)
    )
    return Grid(tuple(blocks), block)


def large(dice: Dice, rank: int) -> Grid:
    block = dice.choice(_BLOCKS[rank])
    blocks = [dice.randint(2, 40 if rank == 2 else 12) for _ in block]
    axis = dice.randrange(rank)
    blocks[axis] = 1
    blocks[axis] = max(-(-MANY_THREADS // math.prod([*blocks, *block])), 2) + dice.randint(0, 5)
    return Grid(tuple(blocks), block)


def position(dice: Dice, rank: int, axis: int) -> str:
    name = "xyz"[axis]
    forms = [
        "cuda.grid(1)" if axis == 0 else f"cuda.grid({rank})[{axis}]",
        f"(cuda.blockIdx.{name} * cuda.blockDim.{name} + cuda.threadIdx.{name})",
    ]
    return dice.choices(forms, [3, 1])[0]


def size(dice: Dice, rank: int, axis: int) -> str:
    name = "xyz"[axis]
    forms = [
        "cuda.gridsize(1)" if axis == 0 else f"cuda.gridsize({rank})[{axis}]",
        f"(cuda.gridDim.{name} * cuda.blockDim.{name})",
    ]
    return dice.choices(forms, [3, 1])[0]


def sample(dice: Dice, threads: int, rank: int) -> Ranges:
    """A few threads at both ends of an axis, and some between."""
    count = min(threads, [12, 3, 1][rank - 1])
    step = threads // count | 1
    return (
        (0, count, 1),
        (threads - count, threads, 1),
        (dice.randrange(min(step, threads)), threads, step),
    )


@dataclass
class Place:
    """How a thread finds its index along one axis, and whether it has one."""

    index: Scalar
    line: str
    conditions: list[str]
    active: Ranges


def place(dice: Dice, grid: Grid, axis: int, extent: int, limit: str, is_dense: bool) -> Place:
    """`limit` spells `extent`. In a large grid the few threads that work may be anywhere."""
    rank, name = len(grid.block), "ijk"[axis]
    threads, at = grid.threads[axis], position(dice, rank, axis)
    conditions, active = [f"{name} < {limit}"], (0, min(extent, threads), 1)
    way = dice.choice(
        ["first", "first", "last", "shifted", "spread"]
        if grid.is_large and not is_dense
        else ["first"] * 6 + ["last"]
    )
    if way == "last":
        at = f"{size(dice, rank, axis)} - 1 - {at}"
        active = (max(threads - extent, 0), threads, 1)
    elif way == "shifted":
        # Often the array goes on beyond the grid, where a thread too many would write.
        first = dice.choice([max(threads - extent // 2 - 1, 0), dice.randrange(threads)])
        at, conditions = plus(at, -first), [f"0 <= {name}", *conditions]
        active = (first, min(first + extent, threads), 1)
    elif way == "spread":
        period = threads // max(extent - 1, 1) + 1
        rest = dice.randrange(period)
        conditions.insert(0, f"{at} % {period} == {rest}")
        at, active = f"{at} // {period}", (rest, threads, period)
    index = Scalar(name, INT64, (0, max(extent - 1, 0)))
    ranges = sample(dice, threads, rank) if is_dense else (active,)
    return Place(index, f"{name} = {at}", conditions, ranges)
