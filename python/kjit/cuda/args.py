"""Wrappers that say which way a NumPy argument is copied."""

from typing import Any


class ArgHint:
    def __init__(self, value: Any) -> None:
        self.value = value


class In(ArgHint):
    """Not copied back, even if the kernel writes it."""


class InOut(ArgHint):
    """The same as no wrapper."""


class Out(ArgHint):
    """The same as no wrapper, so elements that the kernel leaves alone keep their values."""


def wrap_arg(value: Any, default: type[ArgHint] = InOut) -> ArgHint:
    return value if isinstance(value, ArgHint) else default(value)
