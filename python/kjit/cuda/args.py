"""Wrappers that say which way a NumPy argument is copied."""

from kjit._runtime.arguments import ArgHint, In, InOut, Out, wrap_arg

__all__ = ["ArgHint", "In", "InOut", "Out", "wrap_arg"]
