"""Stands in for `numba.cuda.memory_management`."""

from kjit.cuda.memory_management.nrt import rtsys

__all__ = ["rtsys"]
