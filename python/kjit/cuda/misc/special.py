"""`numba.cuda.misc.special`."""

from kjit.extending import literal_unroll

__all__ = ["literal_unroll"]
