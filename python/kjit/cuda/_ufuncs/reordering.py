"""Recognises the common functions whose reduction may take the elements in any order.

Trying a function on samples would prove nothing, and it may never return from one.
"""

from __future__ import annotations

import functools
from types import CodeType
from typing import Any

from kjit._frontend.captures import MISSING, Reader
from kjit._frontend.sources import compile_unrecorded
from kjit._runtime.array import DeviceNDArray
from kjit.cuda.dispatcher import CUDADispatcher
from kjit.cuda.kernels.reduction import Reduce

#: With the kinds of dtype in which one NaN or NaT makes the order matter. "V" is bfloat16's.
_EXPRESSIONS = {
    **{f"{{0}} {operator} {{1}}": "" for operator in "+*&|^"},
    "max({0}, {1})": "mM",
    "min({0}, {1})": "mM",
    **{f"{{0}} if a {operator} b else {{1}}": "fVmM" for operator in ("<", "<=", ">", ">=")},
}


def _steps(code: CodeType) -> tuple[bytes, tuple[str, ...]]:
    """Bytecode numbers the parameters, so their names do not matter."""
    return code.co_code, code.co_names


@functools.cache
def _known() -> dict[tuple[bytes, tuple[str, ...]], str]:
    return {
        _steps(code): kinds
        for text, kinds in _EXPRESSIONS.items()
        for order in ("ab", "ba")
        for code in compile_unrecorded(f"lambda a, b: {text.format(*order)}", "<kjit>", 0).co_consts
        if isinstance(code, CodeType)
    }


@Reduce
def _any_nan(a: Any, b: Any) -> Any:
    return a if a != a else b


def is_reorderable(function: CUDADispatcher, items: DeviceNDArray, stream: Any) -> bool:
    code, reader = function.py_func.__code__, Reader(function._captures)
    kinds = _known().get(_steps(code))
    if kinds is None or any(
        reader.free_name(function.py_func, builtin) is not MISSING for builtin in code.co_names
    ):
        return False
    if items.dtype.kind not in kinds:
        return True
    found = _any_nan(items, stream=stream)
    return bool(found == found)
