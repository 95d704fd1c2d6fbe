"""Whether what is on the host keeps its value in another type."""

from __future__ import annotations

from typing import Any

import numpy as np

from kjit import _native


class Weak(np.ndarray[Any, Any]):
    """A Python number, without axes. As in NumPy 2, it takes the type of what it meets."""


def is_masked(value: Any) -> bool:
    """To name `np.ma` would import it, and a fork meanwhile would hang its child."""
    return isinstance(value, np.ndarray) and hasattr(value, "_mask")


def refuse_mask(value: Any) -> None:
    if is_masked(value):
        raise NotImplementedError("Masked arrays are not supported; copy the data and the mask")


def as_host_array(value: Any) -> np.ndarray[Any, Any]:
    refuse_mask(value)
    array = np.asarray(value)
    if isinstance(value, np.generic) or not isinstance(value, int | float | complex):
        return array
    # An integer too large for 64 bits arrives as an object.
    return (array.astype(float) if array.dtype == object else array).view(Weak)


def _fit(values: np.ndarray[Any, Any], dtype: np.dtype[Any], may_round: bool) -> bool:
    """The rule is that of a launch's arguments. As in NumPy, a complex number stays one."""
    kind = values.dtype.kind
    if kind not in "biufc" or (kind == "c" and dtype.kind != "c"):
        return False
    if kind in "iu" and dtype.kind in "biu" and values.size > 2:
        values = np.array([values.min(), values.max()])
    if values.dtype.char in "gG":  # No kernel has long doubles.
        with np.errstate(over="ignore"):
            narrow = values.astype(complex if kind == "c" else float)
        return np.array_equal(narrow, values, equal_nan=True) and _fit(narrow, dtype, may_round)
    plain = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    return _native.all_fit(plain.reshape(-1), dtype.newbyteorder("=").str, may_round)


def fits_exactly(values: np.ndarray[Any, Any], dtype: np.dtype[Any]) -> bool:
    return _fit(values, dtype, may_round=False)


def fits(values: np.ndarray[Any, Any], dtype: np.dtype[Any]) -> bool:
    """Exactly, but that a Python number may round to a float that it does not overflow."""
    return _fit(values, dtype, may_round=isinstance(values, Weak))
