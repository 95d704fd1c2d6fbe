"""Stands in for `numba.cuda.cg`: cooperative groups."""

from kjit.cuda.stubs import Stub

this_grid = Stub("cg.this_grid")
GridGroup = Stub("cg.GridGroup")
