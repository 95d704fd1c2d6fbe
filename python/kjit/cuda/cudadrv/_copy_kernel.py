"""The kernel behind copies between layouts."""

from typing import Any

from kjit import cuda


@cuda.jit
def copy_elements(to: Any, source: Any) -> None:
    _, planes, rows, columns = to.shape
    for position in range(cuda.grid(1), to.size, cuda.gridsize(1)):
        row = position // columns
        plane = row // rows
        index = (plane // planes, plane % planes, row % rows, position % columns)
        to[index] = source[index]
