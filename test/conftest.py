import os

os.environ.setdefault("KJIT_VERIFY", "1")
