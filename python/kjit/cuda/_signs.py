"""Integer arguments whose sign is not that of a declared signature.

numba-cuda reads their bits as the declared type, and programs rely on it: they pass 0xFFFFFFFF for
an int32, or an array of uint32. A single number may well be meant as bits, so kjit only warns. An
array is data, and is refused if the kernel could read a changed value from it.
"""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from kjit import errors, types
from kjit._runtime.conversions import fits_exactly
from kjit._runtime.interop import as_device_array
from kjit.cuda.overload import Overload


def _with_other_sign(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(f"{'u' if dtype.kind == 'i' else 'i'}{dtype.itemsize}")


def _match_one(value: Any, kind: types.Type) -> Any:
    item = kind.dtype if isinstance(kind, types.Array) else kind
    if not isinstance(item, types.Integer):
        return value
    other = _with_other_sign(item.dtype)
    if isinstance(kind, types.Array):
        array: Any = value if isinstance(value, np.ndarray) else as_device_array(value)
        return array.view(item.dtype) if array is not None and array.dtype == other else value
    if not isinstance(value, int | np.integer):
        return value
    number = np.asarray(value)
    is_other = not fits_exactly(number, item.dtype) and fits_exactly(number, other)
    return other.type(value).view(item.dtype) if is_other else value


def match(args: tuple[Any, ...], parameters: tuple[types.Type, ...]) -> list[Any] | None:
    """The arguments with the parameters' signs, or None if that changes none of them."""
    if len(args) != len(parameters):
        return None
    matched = list(map(_match_one, args, parameters))
    return matched if any(new is not old for new, old in zip(matched, args, strict=True)) else None


def _may_be_read(overload: Overload) -> list[bool]:
    parameters = overload.argument_types
    if all(isinstance(kind, types.Array | types.Number | types.Boolean) for kind in parameters):
        return overload._code.read_parameters
    return [True] * len(parameters)  # The compiler counts the items of tuples.


def _keeps_values(array: Any) -> bool:
    """Whether an array of either sign means the same with the other."""
    host = np.asarray(array)
    return fits_exactly(host, _with_other_sign(host.dtype))


def check(kernel: str, args: tuple[Any, ...], matched: list[Any], overload: Overload) -> None:
    """Refuses, or warns of, each argument that `match` has changed."""
    each = zip(args, matched, overload.argument_types, _may_be_read(overload), strict=True)
    for number, (old, new, kind, is_read) in enumerate(each, 1):
        if new is old:
            continue
        text = f"argument {number} of '{kernel}' has another sign than the declared {kind}"
        if isinstance(kind, types.Array) and is_read and not _keeps_values(new):
            raise TypeError(
                f"{text}, which cannot hold all its values; change the signature, or pass its "
                f".view('{new.dtype}') if you mean the bits"
            )
        warnings.warn(
            f"{text}, so its bits are read as that; convert it, or change the signature",
            errors.NumbaWarning,
            stacklevel=3,
        )
