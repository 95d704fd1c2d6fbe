"""The exceptions of devices and launches."""

from kjit._runtime.errors import (
    CCSupportError,
    CudaAPIError,
    CudaDriverError,
    CudaRuntimeError,
    CudaSupportError,
    LinkerError,
    NvrtcError,
    NvvmSupportError,
)

__all__ = [
    "CCSupportError",
    "CudaAPIError",
    "CudaDriverError",
    "CudaRuntimeError",
    "CudaSupportError",
    "LinkerError",
    "NvrtcError",
    "NvvmSupportError",
]
