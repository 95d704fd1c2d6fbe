import os

# As the end-to-end tests do, whether or not the machine has a GPU.
os.environ.setdefault("KJIT_DEVICE", "cpu")
