"""Devices, memory, streams and device arrays. `kjit.cuda` offers them under Numba's names."""
