"""Recognises the common functions whose reduction may take the elements in any order.

Trying a function on samples would prove nothing, and it may never return from one.
"""

from __future__ import annotations

import functools
from types import CodeType

from kjit._frontend.captures import MISSING, Reader
from kjit._frontend.sources import compile_unrecorded
from kjit.cuda.dispatcher import CUDADispatcher

_EXPRESSIONS = (
    *(f"{{0}} {operator} {{1}}" for operator in "+*&|^"),
    "max({0}, {1})",
    "min({0}, {1})",
    *(f"{{0}} if a {operator} b else {{1}}" for operator in ("<", "<=", ">", ">=")),
)


def _steps(code: CodeType) -> tuple[bytes, tuple[str, ...]]:
    """Bytecode numbers the parameters, so their names do not matter."""
    return code.co_code, code.co_names


@functools.cache
def _known() -> set[tuple[bytes, tuple[str, ...]]]:
    texts = (each.format(*order) for each in _EXPRESSIONS for order in ("ab", "ba"))
    module = compile_unrecorded("\n".join(f"lambda a, b: {text}" for text in texts), "<kjit>", 0)
    return {_steps(code) for code in module.co_consts if isinstance(code, CodeType)}


def is_reorderable(function: CUDADispatcher) -> bool:
    code, reader = function.py_func.__code__, Reader(function._captures)
    return _steps(code) in _known() and all(
        reader.free_name(function.py_func, builtin) is MISSING for builtin in code.co_names
    )
