"""Pickles a function by value, with the globals that it names.

A kernel in `__main__` or in a closure does not exist in the process that receives it.
"""

from __future__ import annotations

import builtins
import contextlib
import importlib
import importlib.util
import marshal
from types import CellType, FunctionType, ModuleType
from typing import Any

from kjit import errors

from .functions import Compilable, Source, global_names
from .overloads import jitable_function


class _Call:
    """Pickles as the result of a call."""

    def __init__(self, *reduced: Any) -> None:
        self._reduced = reduced

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


def _make_function(
    magic: bytes, code: bytes, name: str, qualname: str, module: str
) -> FunctionType:
    if magic != importlib.util.MAGIC_NUMBER:
        raise errors.NumbaError(
            f"the kernel '{qualname}' was pickled by another version of Python; use the same one "
            "in every process"
        )
    loaded = marshal.loads(code)
    cells = tuple(CellType() for _ in loaded.co_freevars)
    function = FunctionType(
        loaded, {"__builtins__": builtins, "__name__": module}, name, None, cells
    )
    function.__qualname__ = qualname
    return function


def _fill_function(function: FunctionType, state: dict[str, Any]) -> None:
    function.__globals__.update(state["globals"])
    function.__defaults__, function.__kwdefaults__ = state["defaults"]
    for index, value in state["cells"].items():
        assert function.__closure__
        function.__closure__[index].cell_contents = value


def _make_jitable(function: Any, source: Source) -> Any:
    function._compilable = Compilable(function, source)
    return function


def _portable(value: Any) -> Any:
    if isinstance(value, ModuleType):
        return _Call(importlib.import_module, (value.__name__,))
    # A function under @njit or @register_jitable would arrive without its source.
    is_ours = isinstance(getattr(value, "_compilable", None), Compilable)
    if not is_ours and (function := jitable_function(value)):
        return _Call(_make_jitable, (by_value(function), Source(function)))
    return value


def by_value(function: FunctionType) -> Any:
    """An object that unpickles as a copy of `function`."""
    code = function.__code__
    cells = {}
    for index, cell in enumerate(function.__closure__ or ()):
        with contextlib.suppress(ValueError):  # The cell is empty.
            cells[index] = _portable(cell.cell_contents)
    names = sorted(global_names(code) & function.__globals__.keys())
    state = {
        "globals": {name: _portable(function.__globals__[name]) for name in names},
        "defaults": (function.__defaults__, function.__kwdefaults__),
        "cells": cells,
    }
    identity = (function.__name__, function.__qualname__, function.__module__)
    arguments = (importlib.util.MAGIC_NUMBER, marshal.dumps(code), *identity)
    return _Call(_make_function, arguments, state, None, None, _fill_function)
