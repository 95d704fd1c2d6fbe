from .compiler import *  # noqa: F403
from .environment import *  # noqa: F403
from .heap import *  # noqa: F403
from .layouts import *  # noqa: F403
from .linking import *  # noqa: F403
from .runtime import *  # noqa: F403
from .type_objects import *  # noqa: F403
