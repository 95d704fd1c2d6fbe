"""Does the work of kjit-redirect.pth where that is not read, then gives way to the next
sitecustomize on the path."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path

sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]

if os.environ.get("KJIT_REDIRECT") == "1" and importlib.util.find_spec("kjit"):
    importlib.import_module("kjit._redirect").install()

# If there is no other, `site` gets the ModuleNotFoundError that it expects.
del sys.modules[__name__]
importlib.import_module(__name__)
