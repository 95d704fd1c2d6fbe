"""Integer arguments whose sign is not that of a declared signature.

numba-cuda reads their bits as the declared type, and programs rely on it: they pass 0xFFFFFFFF for
an int32, or an array of uint32. No bit is lost, but a value may change, so kjit warns.
"""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from kjit import errors, types
from kjit.cuda.cudadrv.interop import as_device_array


def _match_one(value: Any, kind: types.Type) -> Any:
    item = kind.dtype if isinstance(kind, types.Array) else kind
    if not isinstance(item, types.Integer):
        return value
    other = np.dtype(f"{'u' if item.signed else 'i'}{item.dtype.itemsize}")
    if isinstance(kind, types.Array):
        array: Any = value if isinstance(value, np.ndarray) else as_device_array(value)
        return array.view(item.dtype) if array is not None and array.dtype == other else value
    if not isinstance(value, int | np.integer) or item.minval <= value <= item.maxval:
        return value
    limits = np.iinfo(other)
    return other.type(value).view(item.dtype) if limits.min <= value <= limits.max else value


def match(args: tuple[Any, ...], parameters: tuple[types.Type, ...]) -> list[Any] | None:
    """The arguments with the parameters' signs, or None if that changes none of them."""
    if len(args) != len(parameters):
        return None
    matched = list(map(_match_one, args, parameters))
    return matched if any(new is not old for new, old in zip(matched, args, strict=True)) else None


def warn(
    kernel: str, args: tuple[Any, ...], matched: list[Any], parameters: tuple[types.Type, ...]
) -> None:
    for number, (old, new, kind) in enumerate(zip(args, matched, parameters, strict=True), 1):
        if new is not old:
            warnings.warn(
                f"argument {number} of '{kernel}' has another sign than the declared {kind}, so "
                "its bits are read as that; convert it, or change the signature",
                errors.NumbaWarning,
                stacklevel=3,
            )
