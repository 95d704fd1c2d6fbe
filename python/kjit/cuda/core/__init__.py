"""`numba.cuda.core`: its `config` and `errors`. The rest of it is Numba's compiler."""

import sys

from kjit import errors
from kjit.cuda import config

__all__ = ["config", "errors"]

sys.modules[f"{__name__}.config"] = config
sys.modules[f"{__name__}.errors"] = errors
