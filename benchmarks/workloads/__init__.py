"""Kernels as numba.cuda users write them, with inputs, references and versions in CUDA C++."""
