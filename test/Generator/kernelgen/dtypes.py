"""The types that generated kernels use."""

import functools

import ml_dtypes
import numpy as np

BOOL, INT8, UINT8, INT32, INT64, UINT64 = map(np.dtype, ["?", "i1", "u1", "i4", "i8", "u8"])
FLOAT16, FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = map(np.dtype, ["f2", "f4", "f8", "c8", "c16"])
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
HALVES = [FLOAT16, BFLOAT16]
COMPLEXES = [COMPLEX64, COMPLEX128]
#: By name, the numbers that Python holds itself. They are weak in array expressions.
PYTHON_TYPES = {"bool": bool, "int": int, "float": float, "complex": complex}


def kind(dtype: np.dtype) -> str:
    """NumPy's letter, and "f" for bfloat16 too."""
    return "f" if dtype.type is BFLOAT16.type else dtype.kind


def is_inexact(dtype: np.dtype) -> bool:
    return kind(dtype) in "fc"


def part(dtype: np.dtype) -> np.dtype:
    return {COMPLEX64: FLOAT32, COMPLEX128: FLOAT64}.get(dtype, dtype)


def at_least_single(dtype: np.dtype) -> np.dtype:
    return FLOAT32 if dtype in HALVES else dtype


@functools.lru_cache
def named(name: str) -> np.dtype:
    """A record is named as "packed f1:int8 f0:3float32", or with "aligned"."""
    layout, *fields = name.split()
    if not fields:
        return np.dtype(name)
    items = []
    for field in fields:
        label, _, text = field.partition(":")
        element = text.lstrip("0123456789")
        length = text.removesuffix(element)
        items.append((label, element, (int(length),) if length else ()))
    return np.dtype(items, align=layout == "aligned")


@functools.lru_cache
def with_gaps(dtype: np.dtype) -> np.dtype:
    """The gaps of a record become fields of bytes, whose names start with "gap"."""
    if not dtype.names:
        return dtype
    items, end = [], 0
    for label, (field, offset) in [*dtype.fields.items(), ("", (None, dtype.itemsize))]:
        if offset > end:
            items.append((f"gap{end}", UINT8, (offset - end,)))
        if label:
            items.append((label, field))
            end = offset + field.itemsize
    return np.dtype(items)
