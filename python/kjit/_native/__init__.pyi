from .compiler import *  # noqa: F403
from .environment import *  # noqa: F403
from .heap import *  # noqa: F403
from .linking import *  # noqa: F403
from .runtime import *  # noqa: F403
