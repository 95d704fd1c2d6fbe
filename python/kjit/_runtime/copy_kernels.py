"""The kernels behind copies between layouts.

They are compiled from text, as a file's are, because `cuda.jit` itself needs device arrays.
"""

from __future__ import annotations

from kjit import _native, types
from kjit.types._exchange import to_native

TILE = 32
TILE_WARPS = 8

_TEXT = f"""
import numpy as np
from kjit import cuda

TILE = {TILE}
TILE_WARPS = {TILE_WARPS}


@cuda.jit(device=True)
def _index_of(position, shape):
    _, planes, rows, columns = shape
    row = position // columns
    plane = row // rows
    return plane // planes, plane % planes, row % rows, position % columns


@cuda.jit
def copy_elements(to, source):
    for position in range(cuda.grid(1), to.size, cuda.gridsize(1)):
        index = _index_of(position, to.shape)
        to[index] = source[index]


@cuda.jit
def truncate_elements(to, source):
    # From floats to integers. What is out of range wraps as in NumPy; a store would clamp it.
    for position in range(cuda.grid(1), to.size, cuda.gridsize(1)):
        index = _index_of(position, to.shape)
        if source[index] < 0:
            to[index] = np.int64(source[index])
        else:
            to[index] = np.uint64(source[index])


@cuda.jit
def copy_tiles(to, source):
    # For a source that is dense along its columns. Both sides are read in runs.
    # The odd width puts a column of the tile in different banks.
    tile = cuda.shared.array((TILE, TILE + 1), to.dtype)
    rows, columns = to.shape
    top, left = divmod(cuda.blockIdx.x, (columns + TILE - 1) // TILE)
    top, left, lane = top * TILE, left * TILE, cuda.threadIdx.x
    for step in range(0, TILE, TILE_WARPS):
        column = step + cuda.threadIdx.y
        if top + lane < rows and left + column < columns:
            tile[column, lane] = source[top + lane, left + column]
    cuda.syncthreads()
    for step in range(0, TILE, TILE_WARPS):
        row = step + cuda.threadIdx.y
        if top + row < rows and left + lane < columns:
            to[top + row, left + lane] = tile[lane, row]
"""


class _Kernel(_native.Dispatcher):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def _compile_for(self, parameters: tuple[types.Type, ...], weak: list[bool]) -> int:
        signature = list(map(to_native, parameters))
        return self._add(_native.specialize_text("<copies>", _TEXT, self._name, signature))

    def _bind_functions(self, args: tuple[object, ...]) -> None:
        """No argument is a function."""

    def _warn_if_few_blocks(self, grid: tuple[int, int, int]) -> None:
        """The program did not choose this grid."""


copy_elements = _Kernel("copy_elements")
truncate_elements = _Kernel("truncate_elements")
copy_tiles = _Kernel("copy_tiles")
