"""Copies of elements between any layouts. Each is queued on the stream with the given handle."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from kjit import _lazy, _native
from kjit._runtime import layout
from kjit._runtime.streams import Stream

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from kjit._runtime.array_base import DeviceNDArrayBase

# Moving this much in vain costs less than a kernel that avoids it.
_NEGLIGIBLE_BYTES = 64 << 10
_KERNEL_RANK = 4
_BLOCK = 256
_MOST_BLOCKS = 1 << 16


def ordered(
    stream: Any, written: DeviceNDArrayBase | None, *read: DeviceNDArrayBase
) -> _native.LentWork:
    """Puts the work of a block between the earlier and later work of the arrays' libraries.

    The block gets the handle of the stream to use, which is theirs if they are capturing a graph.
    """
    changed = () if written is None else (written,)
    device = (*changed, *read)[0]._context.native
    return _native.LentWork(device, _native.stream_handle(stream), changed, read)


def join_capture(stream: Any, *operands: object) -> None:
    """Before work of several steps: if one array draws it into a graph, all steps go there."""
    arrays: list[Any] = [each for each in operands if isinstance(each, _native.ArrayBase)]
    if any(array._loan or _native.has_joined_capture() for array in arrays):
        with ordered(stream, None, *arrays):
            return


def finish(array: DeviceNDArrayBase, stream: int) -> None:
    """Waits for the work on `array`, unless that has gone into a graph."""
    context = array._context
    if not context.native.is_capturing(stream):
        Stream(context, stream).synchronize()


def _same_bytes(array: DeviceNDArrayBase, other: DeviceNDArrayBase | NDArray[Any]) -> bool:
    """Whether one copy of bytes takes each element to its place."""
    return layout.in_same_order(array.shape, array.strides, other.strides, array.dtype.itemsize)


def _is_mapped_over(array: DeviceNDArrayBase, host: NDArray[Any]) -> bool:
    memory = array._memory
    return bool(memory.host_pointer) and _overlap(
        array, host, host.ctypes.data - memory.host_pointer + memory.device_pointer
    )


def _has_holes(dtype: np.dtype[Any]) -> bool:
    """Whether there may be other fields between its own, as in NumPy's view of some fields."""
    fields = [(name, dtype[name]) for name in dtype.names or ()]
    return bool(fields) and np.dtype(fields, align=dtype.isalignedstruct).itemsize < dtype.itemsize


def download(to: NDArray[Any], source: DeviceNDArrayBase, stream: int) -> None:
    """Both have one shape and type. It waits only where the layouts differ."""
    device = source._context.native
    _native.keep_for_graph(device, stream, to, source)
    if _same_bytes(source, to) and not (_is_mapped_over(source, to) or _has_holes(to.dtype)):
        device.copy(to.ctypes.data, source._address, source.nbytes, stream)
        return
    if source.alloc_size > 2 * source.nbytes + _NEGLIGIBLE_BYTES:
        source = compact(source, stream)
    begin, end = source._byte_range()
    span = np.empty(end - begin, np.uint8)
    _native.keep_for_graph(device, stream, span)
    device.copy(span.ctypes.data, source._address + begin, span.size, stream)
    device.synchronize_stream(stream)
    if source.size:
        to[...] = np.ndarray(source.shape, source.dtype, span, -begin, source.strides)


def upload(to: DeviceNDArrayBase, source: NDArray[Any], stream: int) -> None:
    """Both have one type, and `source` broadcasts to the shape of `to`."""
    strides = layout.broadcast_strides(source.shape, source.strides, to.shape)
    device = to._context.native
    if not to.size:
        return
    _native.keep_for_graph(device, stream, to)
    if _is_mapped_over(to, source):
        device.synchronize_stream(stream)
        upload(to, source.copy(), stream)
    elif to._is_contiguous() and source.size == 1 and len(set(item := source.tobytes())) == 1:
        device.fill(to._address, item[0], to.nbytes, stream)
    elif to._is_contiguous() and (source.size == to.size or to.nbytes <= _NEGLIGIBLE_BYTES):
        if not layout.in_same_order(to.shape, to.strides, strides, to.dtype.itemsize):
            laid_out = np.empty(to.shape, to.dtype, "C" if to.is_c_contiguous() else "F")
            laid_out[...] = source
            source = laid_out
        _native.keep_for_graph(device, stream, source)
        device.copy(to._address, source.ctypes.data, to.nbytes, stream)
    else:
        staged = to._allocate(source.shape)
        upload(staged, source, stream)
        transfer(to, staged, stream)


def compact(source: DeviceNDArrayBase, stream: int) -> DeviceNDArrayBase:
    """A copy in C order."""
    result = source._allocate(source.shape)
    transfer(result, source, stream)
    return result


def _overlap(
    first: DeviceNDArrayBase, second: DeviceNDArrayBase | NDArray[Any], address: int
) -> bool:
    """`second` is at `address`."""
    a, b = first._byte_range()
    c, d = layout.byte_range(second.shape, second.strides, second.dtype.itemsize)
    distance = address - first._address
    return a < d + distance and c + distance < b


def overlap(first: DeviceNDArrayBase, second: DeviceNDArrayBase) -> bool:
    return _overlap(first, second, second._address)


def _kernel_converts(to: np.dtype[Any], source: np.dtype[Any]) -> bool:
    numbers = "?bBhHiIlLqQefdFD"
    return all(dtype.char in numbers and dtype.isnative for dtype in (to, source)) and (
        source.kind != "c" or to.kind == "c"
    )


def transfer(to: DeviceNDArrayBase, source: DeviceNDArrayBase, stream: int) -> None:
    """`to[...] = source`, which may overlap it or have another type."""
    strides = layout.broadcast_strides(source.shape, source.strides, to.shape)
    if not to.size:
        return
    if overlap(to, source):
        transfer(to, compact(source, stream), stream)
        return
    _native.keep_for_graph(to._context.native, stream, to, source)
    source = source._derive(0, to.shape, strides)
    axes: list[layout.Ints] = list(zip(to.shape, to.strides, strides, strict=True))
    if to.dtype == source.dtype and _same_bytes(to, source):
        to._context.native.copy(to._address, source._address, to.nbytes, stream)
    elif to.dtype == source.dtype:
        # Any type travels as the widest words that every address allows.
        item = to.dtype.itemsize
        word = math.gcd(8, item, to._address, source._address, *to.strides, *strides)
        words = f"<u{word}"
        _run(to, words, source, words, [*axes, (item // word, word, word)], stream)
    elif _kernel_converts(to.dtype, source.dtype):
        _run(to, to.dtype.str, source, source.dtype.str, axes, stream)
    else:
        host = np.empty(source.shape, source.dtype)
        download(host, source, stream)
        to._context.native.synchronize_stream(stream)
        upload(to, host.astype(to.dtype), stream)


def assign(to: DeviceNDArrayBase, source: DeviceNDArrayBase, stream: Any) -> None:
    """`transfer` in a stream as programs give it, in order with the arrays' owners."""
    with ordered(stream, to, source) as handle:
        transfer(to, source, handle)


def _run(
    to: DeviceNDArrayBase,
    to_type: str,
    source: DeviceNDArrayBase,
    source_type: str,
    axes: list[layout.Ints],
    stream: int,
) -> None:
    """Each axis is its extent, the target's stride and the source's."""
    kernels = _lazy.load("kjit._runtime.copy_kernels")
    axes = layout.merge_axes(sorted(axes, key=lambda axis: -abs(axis[1])))
    transposes = len(axes) == 2 and 0 < abs(axes[0][2]) < abs(axes[1][2])
    truncates = source.dtype.kind == "f" and to.dtype.kind in "iu"
    if transposes and not truncates and min(axes)[0] >= kernels.TILE // 2:
        kernel, rank, block = kernels.copy_tiles, 2, (kernels.TILE, kernels.TILE_WARPS)
        blocks = math.prod(-(-axis[0] // kernels.TILE) for axis in axes)
    else:
        kernel = kernels.truncate_elements if truncates else kernels.copy_elements
        rank, block = _KERNEL_RANK, (_BLOCK, 1)
        axes = [(1, 0, 0)] * (rank - len(axes)) + axes
        blocks = min(-(-math.prod(axis[0] for axis in axes[-rank:]) // _BLOCK), _MOST_BLOCKS)
    outer = axes[:-rank]
    shape, *strides = zip(*axes[-rank:], strict=True)
    context = to._context
    context.push()
    try:
        launch = kernel[blocks, block, context.create_external_stream(stream)]
        for index in np.ndindex(*(axis[0] for axis in outer)):
            views = []
            for side, (array, name) in enumerate([(to, to_type), (source, source_type)]):
                offset = sum(i * axis[1 + side] for i, axis in zip(index, outer, strict=True))
                address = array._address + offset
                views.append(
                    _native.ArrayBase(address, shape, strides[side], name, False, None, None)
                )
            launch(*views)
    finally:
        context.pop()
