"""`numba.cuda.misc`."""
