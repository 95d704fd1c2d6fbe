"""A compiler for numba.cuda kernels. `from kjit import cuda` replaces `from numba import cuda`."""

# Every process under `python -m kjit` imports this as it starts, so NumPy has to wait:
# a script may set variables for it.

import importlib

from . import _out_of_scope
from ._frontend import sources as _sources
from ._version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import cuda as cuda
    from . import errors as errors
    from . import extending as extending
    from . import types as types
    from .cuda import guvectorize as guvectorize
    from .cuda import vectorize as vectorize
    from .types import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name in ("cuda", "errors", "extending", "types"):
            return importlib.import_module(f"{__name__}.{name}")
        if name in ("guvectorize", "vectorize"):
            return getattr(importlib.import_module(f"{__name__}.cuda"), name)
        if not name.startswith("_"):
            types = importlib.import_module(f"{__name__}.types")
            if name in types.__all__:
                return getattr(types, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_out_of_scope.install()
_sources.start_recording()
