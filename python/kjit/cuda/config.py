"""`numba.cuda.config` is the module of settings that kjit itself reads."""

import sys

from kjit import _config
from kjit._config import *  # noqa: F403

sys.modules[__name__] = _config
