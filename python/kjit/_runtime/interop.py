"""Device arrays that view other libraries' arrays."""

from __future__ import annotations

from typing import Any, TypeVar

from kjit import _config, _native
from kjit._runtime import copies, foreign, streams
from kjit._runtime.array import DeviceNDArray
from kjit._runtime.array_base import DeviceNDArrayBase

_Array = TypeVar("_Array", bound=DeviceNDArrayBase)


def lasting(view: _Array, sync: bool = True) -> _Array:
    """For a view that may be used when its library has moved on to another stream."""
    if not sync:
        return view._with_loan(view._loan.unordered())
    stream = view._loan.current_stream() if view._loan.follows_thread else None
    if stream is not None and _config.CUDA_ARRAY_INTERFACE_SYNC:
        view._context.native.order(stream, streams.LEGACY)
    return view


def is_cuda_array(obj: object) -> bool:
    try:
        return hasattr(obj, "__cuda_array_interface__")
    except RuntimeError:  # That of a tensor of PyTorch that requires grad.
        return foreign.library_view(DeviceNDArray, obj) is not None


def from_cuda_array_interface(
    desc: dict[str, Any], owner: object = None, sync: bool = True
) -> DeviceNDArray:
    """A view of the memory that `desc` describes. It keeps `owner` alive.

    With `sync`, each use of the view is ordered with the stream in `desc`, or with the current
    stream of the owner's library. The host never waits.
    """
    view, whole = (
        foreign.from_interface(DeviceNDArray, desc, owner, None),
        foreign.library_view(DeviceNDArray, owner),
    )
    if whole is not None and copies.overlap(view, whole):
        named = view._loan.current_stream()
        if named is None or (named or streams.LEGACY) == (
            whole._loan.current_stream() or streams.LEGACY
        ):
            view = foreign.from_interface(DeviceNDArray, desc, owner, whole._loan)
    return lasting(view, sync)


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    """A view of an object that has the CUDA Array Interface."""
    if (view := foreign.lent_view(DeviceNDArray, obj)) is None:
        raise TypeError(f"a {type(obj).__name__} does not implement the CUDA Array Interface")
    return lasting(view, sync)


def from_dlpack(obj: Any) -> DeviceNDArray:
    """A view of a tensor on the current device, ordered after its producer's work."""
    view = foreign.library_view(DeviceNDArray, obj, on_host=_native.is_cpu())
    return foreign.dlpack_view(DeviceNDArray, obj) if view is None else lasting(view)


def as_device_array(obj: Any) -> DeviceNDArrayBase | None:
    """`obj` as a device array, or None if it is not on a device."""
    if isinstance(obj, DeviceNDArrayBase):
        return obj
    return foreign.view_of(DeviceNDArray, obj)
