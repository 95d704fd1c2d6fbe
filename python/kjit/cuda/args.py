"""Wrappers that say which way a NumPy argument is copied."""

from typing import Any

import numpy as np


class ArgHint:
    def __init__(self, value: Any) -> None:
        self.value = value


class In(ArgHint):
    """The kernel gets a copy of its own, which is not copied back."""

    def private_copy(self) -> Any:
        """With the value's strides. A device array is not copied."""
        from kjit.cuda.arrays import to_device
        from kjit.cuda.cudadrv import _layout

        host = self.value
        if type(host) is not np.ndarray or host.flags.forc or host.dtype.hasobject:
            return to_device(host)
        begin, end = _layout.byte_range(host.shape, host.strides, host.itemsize)
        memory = np.empty(end - begin, np.uint8)
        copy = np.ndarray(host.shape, host.dtype, memory, -begin, host.strides)
        copy[...] = host
        return copy


class InOut(ArgHint):
    """The same as no wrapper."""


class Out(ArgHint):
    """The same as no wrapper, so elements that the kernel leaves alone keep their values."""


def wrap_arg(value: Any, default: type[ArgHint] = InOut) -> ArgHint:
    return value if isinstance(value, ArgHint) else default(value)
