"""Writes kernels from seeds, and checks what kjit makes of them. See docs/testing.md."""
