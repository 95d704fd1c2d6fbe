"""Kernels that are ready to use: `reduction` and `transpose`."""
