"""Reads other libraries' arrays. Each function gives a view of the class `kind`.

A view carries a loan, by which each use asks the library again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.lib.format import descr_to_dtype

from kjit import _native, types
from kjit._native import Loan
from kjit._runtime import layout, streams
from kjit._runtime.context import get_context
from kjit._runtime.dlpack import DLPACK_CPU, DLPACK_PINNED
from kjit._runtime.memory import MemoryPointer

if TYPE_CHECKING:
    from kjit._runtime.array_base import DeviceNDArrayBase

_Array = TypeVar("_Array", bound="DeviceNDArrayBase")


def _adopt(
    kind: type[_Array],
    address: int,
    shape: Sequence[int],
    strides: Sequence[int],
    dtype: np.dtype[Any],
    readonly: bool,
    owner: object,
    loan: Loan,
    stream: int | None = None,
) -> _Array:
    """`owner` holds the memory, and the array that `loan` is about."""
    context = get_context()
    shape, strides = layout.as_shape(shape), tuple(strides)
    size = layout.byte_range(shape, strides, dtype.itemsize)[1]
    memory = MemoryPointer(context, address, size, owner)
    own_stream = 0 if stream is None else streams.kept_alive(context, stream)
    view: _Array = _native.ArrayBase.__new__(kind)
    view._set(memory, address, shape, strides, dtype, own_stream, readonly, loan)
    return view


def _view(kind: type[_Array], lent: _native.LentArray, owner: object, loan: Loan) -> _Array:
    strides: Sequence[int] = lent.strides
    if element := lent.element:
        dtype = types._SCALARS[element].dtype
    else:  # Records, strings and the like, which only the interface can describe.
        described = lent.interface or {}
        dtype = np.dtype(described["typestr"])
        if dtype.kind == "V" and described.get("descr"):
            dtype = descr_to_dtype(described["descr"])
        dtype = layout.as_dtype(dtype)
        if described.get("strides") is None:
            strides = layout.contiguous_strides(lent.shape, dtype.itemsize)
    # The library's stream of the moment is not the view's for good.
    stream = None if loan.follows_thread else lent.stream
    return _adopt(
        kind, lent.address, lent.shape, strides, dtype, lent.readonly, owner, loan, stream
    )


def from_interface(
    kind: type[_Array], desc: dict[str, Any], owner: object, loan: Loan | None
) -> _Array:
    """Without a `loan`, the view belongs to the stream in `desc`."""
    lent = _native.read_cuda_interface(desc)
    return _view(kind, lent, owner, lent.loan if loan is None else loan)


def library_view(kind: type[_Array], obj: Any, on_host: bool = False) -> _Array | None:
    """A view that follows the current stream of the array's library, if that has one."""
    if isinstance(obj, kind):
        return obj.bind(0) if obj._loan.follows_thread else None
    lent = _native.read_library_array(obj)
    if lent is None or (lent.is_on_host and not on_host):
        return None
    return _view(kind, lent, obj, lent.loan)


def lent_view(kind: type[_Array], obj: Any) -> _Array | None:
    """Reads a device array as a launch does, but for DLPack."""
    if isinstance(obj, kind) and obj._loan.follows_thread:
        return obj.bind(0)
    lent = _native.read_lent_array(obj)
    return None if lent is None or lent.is_on_host else _view(kind, lent, obj, lent.loan)


def dlpack_view(kind: type[_Array], obj: Any) -> _Array:
    place, ordinal = obj.__dlpack_device__()
    if place == DLPACK_CPU and not _native.is_cpu():
        raise BufferError("the tensor is on the host; copy it with to_device")
    if place != DLPACK_CPU and ordinal != get_context().device.id:
        raise BufferError(f"the tensor is on device {ordinal}; select that device first")
    stream = None if place == DLPACK_CPU else streams.LEGACY
    try:
        capsule = obj.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = obj.__dlpack__(stream=stream)
    address, shape, strides, code, readonly, owner = _native.consume_dlpack(capsule)
    dtype = types.bfloat16.dtype if code == "V2" else np.dtype(code)
    loan = Loan() if stream is None else Loan.on_stream(stream)
    return _adopt(kind, address, shape, strides, dtype, readonly, owner, loan)


def view_of(kind: type[_Array], obj: Any) -> _Array | None:
    """None if `obj` is not on a device."""
    if (view := lent_view(kind, obj)) is not None:
        return view
    place = obj.__dlpack_device__()[0] if hasattr(obj, "__dlpack_device__") else DLPACK_CPU
    return None if place in (DLPACK_CPU, DLPACK_PINNED) else dlpack_view(kind, obj)
