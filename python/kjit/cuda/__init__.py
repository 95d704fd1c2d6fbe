"""Stands in for `numba.cuda`."""
