"""Fifteen kernels as numba.cuda users write them, with inputs, references and twins."""
