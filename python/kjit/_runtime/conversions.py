"""Whether what is on the host keeps its value in another type."""

from __future__ import annotations

from typing import Any

import numpy as np


class Weak(np.ndarray[Any, Any]):
    """A Python number, without axes. As in NumPy 2, it takes the type of what it meets."""


def refuse_mask(value: Any) -> None:
    if isinstance(value, np.ndarray) and hasattr(value, "_mask"):
        raise NotImplementedError("Masked arrays are not supported; copy the data and the mask")


def as_host_array(value: Any) -> np.ndarray[Any, Any]:
    refuse_mask(value)
    array = np.asarray(value)
    if isinstance(value, np.generic) or not isinstance(value, int | float | complex):
        return array
    # An integer too large for 64 bits arrives as an object.
    return (array.astype(float) if array.dtype == object else array).view(Weak)


def _converted(values: np.ndarray[Any, Any], dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    with np.errstate(all="ignore"):
        return (values if dtype.kind == "c" else values.real).astype(dtype)


def _are_numbers(values: np.ndarray[Any, Any], dtype: np.dtype[Any]) -> bool:
    """Whether both types are of numbers, and no imaginary part would be dropped."""
    return (
        values.dtype.kind in "biufc"
        and (dtype.kind in "biufc" or dtype.name == "bfloat16")
        and (values.dtype.kind != "c" or dtype.kind == "c")
    )


def fits_exactly(values: np.ndarray[Any, Any], dtype: np.dtype[Any]) -> bool:
    if not _are_numbers(values, dtype):
        return False
    there = _converted(values, dtype)
    # The way back finds what a comparison in float64 would round away.
    same = (there == values) & (_converted(there, values.dtype) == values)
    return bool(np.all(same | ((there != there) & (values != values))))


def fits(values: np.ndarray[Any, Any], dtype: np.dtype[Any]) -> bool:
    """Exactly, but that a Python number may round to a float that it does not overflow."""
    if isinstance(values, Weak) and dtype.kind not in "biu" and _are_numbers(values, dtype):
        return bool(np.isinf(_converted(values, dtype)) == np.isinf(values))
    return fits_exactly(values, dtype)
