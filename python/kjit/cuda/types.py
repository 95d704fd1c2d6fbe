"""`numba.cuda.types` is `kjit.types`."""

import sys

from kjit import types
from kjit.types import *  # noqa: F403

sys.modules[__name__] = types
