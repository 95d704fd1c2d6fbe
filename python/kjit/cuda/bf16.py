"""Stands in for `numba.cuda.bf16`: CUDA's functions on bfloat16."""

from kjit.cuda.stubs import module_of_stubs
from kjit.types import bfloat16 as bfloat16

__dir__, __getattr__ = module_of_stubs("bf16")
