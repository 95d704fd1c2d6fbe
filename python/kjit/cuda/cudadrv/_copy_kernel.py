"""The kernels behind copies between layouts."""

from typing import Any

import numpy as np

from kjit import cuda

TILE = 32
TILE_WARPS = 8


@cuda.jit(device=True)
def _index_of(position: int, shape: Any) -> tuple[int, int, int, int]:
    _, planes, rows, columns = shape
    row = position // columns
    plane = row // rows
    return plane // planes, plane % planes, row % rows, position % columns


@cuda.jit
def copy_elements(to: Any, source: Any) -> None:
    for position in range(cuda.grid(1), to.size, cuda.gridsize(1)):
        index = _index_of(position, to.shape)
        to[index] = source[index]


@cuda.jit
def truncate_elements(to: Any, source: Any) -> None:
    """From floats to integers. What is out of range wraps as in NumPy; a store would clamp it."""
    for position in range(cuda.grid(1), to.size, cuda.gridsize(1)):
        index = _index_of(position, to.shape)
        if source[index] < 0:
            to[index] = np.int64(source[index])
        else:
            to[index] = np.uint64(source[index])


@cuda.jit
def copy_tiles(to: Any, source: Any) -> None:
    """For a source that is dense along its columns. Both sides are read in runs."""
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
