"""Short chains of operations, in which NVIDIA's assembler fuses instructions. See sweep.py."""
