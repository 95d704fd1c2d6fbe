"""Making Python functions callable from kernels, as `numba.extending` does.

Where Numba is installed, its own decorators work in kernels as well.
"""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

#: For each overloaded function, what `overload` decorated, in order.
overloads: dict[Callable[..., Any], list[Callable[..., Any]]] = {}


def overload(function: Callable[..., Any], **options: Any) -> Callable[[_Function], _Function]:
    """Decorates a function that takes argument types, and returns an implementation or None.

    Numba's options say how to compile for which target, and change nothing here.
    """

    def register(chooser: _Function) -> _Function:
        overloads.setdefault(function, []).append(chooser)
        return chooser

    return register


def register_jitable(function: Any = None, **options: Any) -> Any:
    """Lets kernels call a function, which stays plain Python elsewhere."""

    def register(plain: _Function) -> _Function:
        plain.py_func = plain  # type: ignore[attr-defined]
        return plain

    return register(function) if hasattr(function, "__code__") else register


# Without Numba, its CPU decorators leave functions to Python.
jit = njit = register_jitable
prange = range
