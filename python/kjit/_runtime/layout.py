"""Arithmetic on shapes and byte strides."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Ints = tuple[int, ...]


def as_ints(values: Any) -> Ints:
    if isinstance(values, tuple | list) or np.ndim(values):
        return tuple(map(operator.index, values))
    return (operator.index(values),)


def as_shape(values: Any) -> Ints:
    shape = as_ints(values)
    if any(extent < 0 for extent in shape):
        raise ValueError(f"the shape {shape} has a negative extent")
    if math.prod(max(extent, 1) for extent in shape) >= 2**62:
        raise ValueError(f"an array of shape {shape} is too large")
    return shape


def as_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """It takes Numba's scalar types too, which print as NumPy's names."""
    is_numba_type = not isinstance(dtype, type | np.dtype) and hasattr(dtype, "cast_python_value")
    result = np.dtype(str(dtype) if is_numba_type else dtype)
    if result.hasobject:
        raise ValueError(f"the dtype {result} holds Python objects, which a device cannot")
    return result


def contiguous_strides(shape: Ints, itemsize: int, order: str = "C") -> Ints:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    strides = []
    for extent in shape if order == "F" else shape[::-1]:
        strides.append(itemsize)
        itemsize *= max(extent, 1)
    return tuple(strides if order == "F" else strides[::-1])


def same_strides(shape: Ints, first: Ints, second: Ints) -> bool:
    """As in NumPy, a stride that no index can exercise does not count."""
    return (
        first == second
        or 0 in shape
        or all(n == 1 or a == b for n, a, b in zip(shape, first, second, strict=True))
    )


def is_contiguous(shape: Ints, strides: Ints, itemsize: int, order: str) -> bool:
    return same_strides(shape, strides, contiguous_strides(shape, itemsize, order))


def dense_strides_like(shape: Ints, strides: Ints, itemsize: int) -> Ints:
    """Strides without gaps that keep the order of the axes in memory."""
    if 0 in strides or is_contiguous(shape, strides, itemsize, "C"):
        return contiguous_strides(shape, itemsize)
    dense = [0] * len(shape)
    for axis in sorted(range(len(shape)), key=lambda axis: abs(strides[axis])):
        dense[axis] = itemsize
        itemsize *= max(shape[axis], 1)
    return tuple(dense)


def byte_range(shape: Ints, strides: Ints, itemsize: int) -> tuple[int, int]:
    """From the lowest byte to past the highest, counted from the first element."""
    if len(shape) != len(strides):
        raise ValueError(f"the shape {shape} and the strides {strides} differ in length")
    if 0 in shape:
        return 0, 0
    begin, end = 0, itemsize
    for extent, stride in zip(shape, strides, strict=True):
        if stride < 0:
            begin += (extent - 1) * stride
        else:
            end += (extent - 1) * stride
    return begin, end


def index(shape: Ints, strides: Ints, key: Any) -> tuple[int, Ints, Ints]:
    """The byte offset, shape and strides of `array[key]`."""
    items = list(key) if isinstance(key, tuple) else [key]
    used = sum(item is not None and item is not ... for item in items)
    ellipses = [position for position, item in enumerate(items) if item is ...]
    if used > len(shape) or len(ellipses) > 1:
        raise IndexError(f"too many indices for an array of {len(shape)} axes")
    rest = ellipses[0] if ellipses else len(items)
    items[rest : rest + 1] = [slice(None)] * (len(shape) - used)

    offset, axes = 0, []
    remaining = enumerate(zip(shape, strides, strict=True))
    for item in items:
        if item is None:
            axes.append((1, 0))
            continue
        axis, (extent, stride) = next(remaining)
        if isinstance(item, slice):
            picked = range(extent)[item]
            offset += picked.start * stride if picked else 0
            axes.append((len(picked), stride * picked.step if len(picked) > 1 else stride))
            continue
        if isinstance(item, bool | np.bool_ | list) or getattr(item, "shape", ()) != ():
            raise TypeError("a device array takes only integers and slices as indices")
        position = operator.index(item)
        if not -extent <= position < extent:
            raise IndexError(f"index {item} is out of bounds for axis {axis} with size {extent}")
        offset += position % extent * stride
    return offset, tuple(n for n, _ in axes), tuple(stride for _, stride in axes)


def complete_shape(shape: Ints, size: int) -> Ints:
    """`shape` for `size` elements, with the one extent that may be -1 worked out."""
    known = math.prod(extent for extent in shape if extent != -1)
    result = shape
    if shape.count(-1) == 1 and known:
        result = tuple(size // known if extent == -1 else extent for extent in shape)
    if math.prod(result) != size or any(extent < 0 for extent in result):
        raise ValueError(f"cannot reshape an array of size {size} into shape {shape}")
    return result


def reshaped_strides(shape: Ints, strides: Ints, itemsize: int, new_shape: Ints) -> Ints | None:
    """The strides that give the same elements in C order, if there are any."""
    if 0 in shape:
        return contiguous_strides(new_shape, itemsize)
    old = [axis for axis in zip(shape, strides, strict=True) if axis[0] != 1]
    result = []
    # What is left of the evenly spaced run of elements that new axes are being cut from.
    count, stride = 1, itemsize
    for extent in reversed(new_shape):
        while count % extent:
            more, outer = old.pop()
            if count == 1:
                stride = outer
            elif outer != count * stride:
                return None
            count *= more
        result.append(stride)
        count, stride = count // extent, stride * extent
    return tuple(reversed(result))


def merge_axes(axes: list[Ints]) -> list[Ints]:
    """The fewest axes that walk the same elements. Each is its extent and each array's stride."""
    merged: list[Ints] = []
    for extent, *strides in axes:
        if extent == 1:
            continue
        if merged and list(merged[-1][1:]) == [extent * stride for stride in strides]:
            extent *= merged.pop()[0]
        merged.append((extent, *strides))
    return merged


def broadcast_shapes(shapes: list[Ints]) -> Ints:
    different = set(shapes) - {()}
    return np.broadcast_shapes(*shapes) if len(different) > 1 else next(iter(different), ())


def broadcast_strides(shape: Ints, strides: Ints, target: Ints) -> Ints:
    """The strides with which an array stands for one of the shape `target`."""
    if shape == target:
        return strides
    added = len(target) - len(shape)
    if any(extent != 1 for extent in shape[: max(-added, 0)]):
        raise ValueError(f"Can't assign {len(shape)}-D array to {len(target)}-D self")
    result = [0] * len(target)
    for axis in range(max(added, 0), len(target)):
        extent = shape[axis - added]
        if extent == target[axis]:
            result[axis] = strides[axis - added]
        elif extent != 1:
            raise ValueError(
                f"Can't copy sequence with size {extent} to array axis {axis} "
                f"with dimension {target[axis]}"
            )
    return tuple(result)
