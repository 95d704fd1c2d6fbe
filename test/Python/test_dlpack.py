"""What `__dlpack__` gives. test_interop.py has the way in."""

import ctypes

import numpy as np
import pytest

from kjit import cuda
from processes import needs_gpu

COPIED = 2


class Managed(ctypes.Structure):
    _fields_ = (
        ("head", ctypes.c_uint64 * 3),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_size_t),
        ("device", ctypes.c_int32),
    )


def exported(array, **options):
    capsule = array.__dlpack__(max_version=(1, 0), **options)
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return Managed.from_buffer_copy(Managed.from_address(pointer(capsule, b"dltensor_versioned")))


def test_a_copy_says_so():
    array = cuda.to_device(np.arange(3.0))
    shared, copied = exported(array), exported(array, copy=True, stream=-1)
    assert (shared.flags, shared.data) == (0, array.device_ctypes_pointer.value)
    assert copied.flags == COPIED and copied.data != shared.data


def test_a_write_to_a_producers_copy_is_refused():
    array = cuda.to_device(np.arange(3.0))

    class Copies:
        __dlpack_device__ = array.__dlpack_device__

        def __dlpack__(self, **options):
            return array.__dlpack__(copy=True, **options)

    view = cuda.from_dlpack(Copies())
    assert view[2] == 2
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 1


def test_an_empty_array_has_no_address():
    assert exported(cuda.device_array(0)).data == exported(cuda.device_array(4)[2:2]).data == 0


def test_what_dlpack_cannot_describe_needs_a_copy():
    field = cuda.to_device(np.ones(3, "u1, f8"))["f1"]
    with pytest.raises(BufferError, match="copy=True"):
        exported(field)
    assert exported(field, copy=True).flags == COPIED


@pytest.mark.parametrize(
    ("stream", "error"), [(0, ValueError), (-2, ValueError), (3, TypeError), (1.0, TypeError)]
)
def test_a_stream_that_dlpack_forbids(stream, error):
    with pytest.raises(error):
        exported(cuda.device_array(1), stream=stream)


@needs_gpu
def test_a_copy_to_the_host():
    array = cuda.to_device(np.arange(6.0).reshape(2, 3))[:, ::-2]
    assert np.from_dlpack(array, device="cpu").tolist() == [[2, 0], [5, 3]]
    on_host = exported(array, dl_device=(1, 0))
    assert (on_host.flags, on_host.device) == (COPIED, 1)
    for options in ({"dl_device": (1, 0), "copy": False}, {"dl_device": (2, 99)}):
        with pytest.raises(BufferError):
            exported(array, **options)
