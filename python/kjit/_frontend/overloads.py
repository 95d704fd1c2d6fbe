"""Functions under `@overload` and `@register_jitable`, kjit's or Numba's."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from kjit import errors, extending, types

from . import signatures
from .functions import python_function


@dataclass
class Chooser:
    """Takes argument types, and returns an implementation or None."""

    function: Callable[..., Any]
    is_registered_with_numba: bool

    def wants_numba_types(self) -> bool:
        """It must get the family of type objects that it compares them with."""
        if not signatures.real_numba():
            return False
        found = inspect.getclosurevars(self.function)
        for value in [*found.nonlocals.values(), *found.globals.values()]:
            is_module = isinstance(value, ModuleType)
            module = str(getattr(value, "__name__" if is_module else "__module__", ""))
            if module == "kjit.types":
                return False
            if module == "numba" or module.startswith(("numba.types", "numba.core.types")):
                return True
        return self.is_registered_with_numba


def choosers_of(function: object) -> list[Chooser]:
    found = [
        Chooser(chooser, is_registered_with_numba=False)
        for overloaded, choosers in extending.overloads.items()
        if overloaded is function
        for chooser in choosers
    ]
    templates = sys.modules.get("numba.core.typing.templates")
    for overloaded, kind in templates.builtin_registry.globals if templates else ():
        if overloaded is function:
            found += [
                Chooser(template._overload_func, is_registered_with_numba=True)
                for template in getattr(kind, "templates", ())
                if hasattr(template, "_overload_func")
            ]
    return found


def jitable_function(value: object) -> FunctionType | None:
    """The function inside `@njit` or `@register_jitable`, which has one body for all types."""
    is_registered = isinstance(value, FunctionType) and any(
        chooser.function.__qualname__.startswith("register_jitable.")
        for chooser in choosers_of(value)
    )
    return python_function(value) if is_registered or hasattr(value, "py_func") else None


def choose(
    choosers: list[Chooser], arguments: list[types.Type], keywords: list[str]
) -> FunctionType | str:
    """The first implementation offered, or else why there is none."""
    numba = signatures.real_numba()
    refusals = (errors.NumbaError, TypeError, *([numba.core.errors.NumbaError] if numba else []))
    reason = f"none of its overloads takes ({', '.join(map(str, arguments))})"
    count = len(arguments) - len(keywords)
    for chooser in choosers:
        given = (
            list(map(signatures.to_numba, arguments)) if chooser.wants_numba_types() else arguments
        )
        try:
            chosen = chooser.function(
                *given[:count], **dict(zip(keywords, given[count:], strict=True))
            )
        except refusals as error:
            reason += f": {error}"
            continue
        # Numba lets a signature come first.
        chosen = chosen[1] if isinstance(chosen, tuple) else chosen
        if isinstance(chosen, FunctionType):
            return chosen
    return reason
