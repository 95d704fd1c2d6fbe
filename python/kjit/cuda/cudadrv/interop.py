"""The way in for other libraries' arrays.

A launch takes the same steps in C++: the library's own description, then the CUDA Array Interface,
then DLPack. A view carries a loan, by which each use asks the library again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.lib.format import descr_to_dtype

from kjit import _native, types
from kjit._native import Loan
from kjit.cuda import config
from kjit.cuda.args import ArgHint, In
from kjit.cuda.cudadrv import _copies, _layout, _streams
from kjit.cuda.cudadrv._array import DeviceNDArray
from kjit.cuda.cudadrv._array_base import DeviceNDArrayBase
from kjit.cuda.cudadrv._context import get_context
from kjit.cuda.cudadrv._dlpack import DLPACK_CPU, DLPACK_PINNED
from kjit.cuda.cudadrv._memory import MemoryPointer

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Array = TypeVar("_Array", bound=DeviceNDArrayBase)


def _adopt(
    address: int,
    shape: Sequence[int],
    strides: Sequence[int],
    dtype: np.dtype[Any],
    readonly: bool,
    owner: object,
    loan: Loan,
    stream: int | None = None,
) -> DeviceNDArray:
    """`owner` holds the memory, and the array that `loan` is about."""
    context = get_context()
    shape, strides = tuple(shape), tuple(strides)
    size = _layout.byte_range(shape, strides, dtype.itemsize)[1]
    return DeviceNDArray(
        shape,
        strides,
        dtype,
        0 if stream is None else _streams.kept_alive(context, stream),
        MemoryPointer(context, address, size, owner),
        readonly=readonly,
        loan=loan,
    )


def _from_interface(desc: dict[str, Any], owner: object, loan: Loan | None) -> DeviceNDArray:
    """Without a `loan`, the view belongs to the stream in `desc`."""
    address, readonly, stream = _native.read_cuda_interface(desc)
    dtype = np.dtype(desc["typestr"])
    if desc["typestr"] == "<V2":
        dtype = types.bfloat16.dtype
    elif dtype.kind == "V" and desc.get("descr"):
        dtype = descr_to_dtype(desc["descr"])
    shape = tuple(desc["shape"])
    strides = desc.get("strides") or _layout.contiguous_strides(shape, dtype.itemsize)
    if loan is None:
        loan = Loan() if stream is None else Loan.on_stream(stream)
    # The library's stream of the moment is not the view's for good.
    stream = None if loan.follows_thread else stream
    return _adopt(address, shape, strides, dtype, readonly, owner, loan, stream)


def _library_view(obj: Any, on_host: bool = False) -> DeviceNDArray | None:
    """A view that follows the current stream of the array's library, if that has one."""
    if isinstance(obj, DeviceNDArray):
        return obj.bind(0) if obj._loan.follows_thread else None
    found = _native.read_library_array(obj)
    if found is None:
        return None
    address, shape, strides, name, is_on_host, loan = found
    if is_on_host and not on_host:
        return None
    dtype = types.bfloat16.dtype if name == "bfloat16" else np.dtype(name)
    return _adopt(address, shape, strides, dtype, False, obj, loan)


def _interface_view(obj: Any) -> DeviceNDArray | None:
    interface = getattr(obj, "__cuda_array_interface__", None)
    return None if interface is None else _from_interface(interface, obj, Loan.of(obj))


def _dlpack_view(obj: Any) -> DeviceNDArray:
    kind, ordinal = obj.__dlpack_device__()
    if kind == DLPACK_CPU and not _native.is_cpu():
        raise BufferError("the tensor is on the host; copy it with to_device")
    if kind != DLPACK_CPU and ordinal != get_context().device.id:
        raise BufferError(f"the tensor is on device {ordinal}; select that device first")
    stream = None if kind == DLPACK_CPU else _streams.LEGACY
    try:
        capsule = obj.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = obj.__dlpack__(stream=stream)
    address, shape, strides, code, readonly, owner = _native.consume_dlpack(capsule)
    dtype = types.bfloat16.dtype if code == "V2" else np.dtype(code)
    loan = Loan() if stream is None else Loan.on_stream(stream)
    return _adopt(address, shape, strides, dtype, readonly, owner, loan)


def lasting(view: _Array, sync: bool = True) -> _Array:
    """For a view that may be used when its library has moved on to another stream."""
    if not sync:
        return view._with_loan(view._loan.unordered())
    stream = view._loan.current_stream() if view._loan.follows_thread else None
    if stream is not None and config.CUDA_ARRAY_INTERFACE_SYNC:
        view._context.native.order(stream, _streams.LEGACY)
    return view


def is_cuda_array(obj: object) -> bool:
    try:
        return hasattr(obj, "__cuda_array_interface__")
    except RuntimeError:  # That of a tensor of PyTorch that requires grad.
        return _library_view(obj) is not None


def from_cuda_array_interface(
    desc: dict[str, Any], owner: object = None, sync: bool = True
) -> DeviceNDArray:
    """A view of the memory that `desc` describes. It keeps `owner` alive.

    With `sync`, each use of the view is ordered with the stream in `desc`, or with the current
    stream of the owner's library. The host never waits.
    """
    view, whole = _from_interface(desc, owner, None), _library_view(owner)
    if whole is not None and _copies.overlap(view, whole):
        named = view._loan.current_stream()
        if named is None or (named or _streams.LEGACY) == (
            whole._loan.current_stream() or _streams.LEGACY
        ):
            view = _from_interface(desc, owner, whole._loan)
    return lasting(view, sync)


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    """A view of an object that has the CUDA Array Interface."""
    if (view := _library_view(obj)) is None and (view := _interface_view(obj)) is None:
        raise TypeError(f"a {type(obj).__name__} does not implement the CUDA Array Interface")
    return lasting(view, sync)


def from_dlpack(obj: Any) -> DeviceNDArray:
    """A view of a tensor on the current device, ordered after its producer's work."""
    view = _library_view(obj, on_host=_native.is_cpu())
    return _dlpack_view(obj) if view is None else lasting(view)


def as_device_array(obj: Any) -> DeviceNDArrayBase | None:
    """`obj` as a device array, or None if it is not on a device."""
    if isinstance(obj, DeviceNDArrayBase):
        return obj
    if (view := _library_view(obj)) is not None or (view := _interface_view(obj)) is not None:
        return view
    kind = obj.__dlpack_device__()[0] if hasattr(obj, "__dlpack_device__") else DLPACK_CPU
    return None if kind in (DLPACK_CPU, DLPACK_PINNED) else _dlpack_view(obj)


def written_value(obj: Any) -> Any:
    """For a launch: the argument in `cuda.Out` or `cuda.InOut`."""
    return obj.value if isinstance(obj, ArgHint) and not isinstance(obj, In) else obj


def as_plain_array(obj: Any) -> DeviceNDArrayBase | NDArray[Any] | np.void | None:
    """For a launch: an argument without the CUDA Array Interface as an array, if it is one."""
    if isinstance(obj, In):
        obj = obj.private_copy()
    if isinstance(obj, ArgHint):
        obj = obj.value
    if isinstance(obj, np.void):
        return obj
    if isinstance(obj, np.ndarray) and not is_cuda_array(obj):
        # A kernel would ignore a mask.
        return None if hasattr(obj, "_mask") else np.asarray(obj)
    array = as_device_array(obj)
    if array is not None or not hasattr(obj, "__dlpack__"):
        return array
    return from_dlpack(obj) if _native.is_cpu() else np.from_dlpack(obj)
