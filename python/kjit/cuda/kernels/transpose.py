"""Copies a matrix with its axes swapped."""

from typing import Any

from kjit._runtime import copies
from kjit._runtime.interop import as_device_array
from kjit.cuda.arrays import device_array, to_device


def transpose(a: Any, b: Any = None) -> Any:
    """Returns `b`, or else a new device array in C order. It works in the stream of `a`."""
    source: Any = as_device_array(to_device(a))
    if source.ndim != 2:
        raise ValueError(f"transpose needs a matrix, not an array of shape {source.shape}")
    swapped = source.T
    if b is not None and tuple(b.shape) != swapped.shape:
        raise ValueError(f"the transpose has the shape {swapped.shape}, not {tuple(b.shape)}")
    target = None if b is None else as_device_array(b)
    if target is None:
        target = device_array(swapped.shape, source.dtype, stream=source.stream)
        copies.assign(target, swapped, source.stream)
        return target if b is None else target.copy_to_host(b)
    target._check_writable()
    copies.assign(target, swapped, source.stream)
    return b
