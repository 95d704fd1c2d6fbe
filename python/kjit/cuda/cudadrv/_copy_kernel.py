"""The kernels behind copies between layouts."""

from typing import Any

from kjit import cuda

TILE = 32
TILE_WARPS = 8


@cuda.jit
def copy_elements(to: Any, source: Any) -> None:
    _, planes, rows, columns = to.shape
    for position in range(cuda.grid(1), to.size, cuda.gridsize(1)):
        row = position // columns
        plane = row // rows
        index = (plane // planes, plane % planes, row % rows, position % columns)
        to[index] = source[index]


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
