"""`numba.cuda.np`: of it, programs use `numpy_support`."""
