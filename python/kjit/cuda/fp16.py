"""Stands in for `numba.cuda.fp16`: CUDA's functions on float16."""

from kjit.cuda.stubs import module_of_stubs

__dir__, __getattr__ = module_of_stubs("fp16")
