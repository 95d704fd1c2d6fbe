"""Stands in for `numba.cuda.libdevice`."""

from kjit.cuda.stubs import module_of_stubs

__dir__, __getattr__ = module_of_stubs("libdevice")
