"""Imports numba-cuda's tests, unchanged, as `upstream.tests` and `upstream.testing`.

They run under `python -m kjit`, so their `numba.cuda` is kjit's. A name that one of their modules
imports and kjit lacks fails the tests that use it, rather than the whole module.
"""

import builtins
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np

FOLDER = Path(os.environ["KJIT_CONFORMANCE_DIR"])
__path__ = [str(FOLDER)]

# Facts about the machine, which their test support reads from Numba's internals.
_FACTS = {
    ("numba.cuda", "HAS_NUMBA"): find_spec("numba") is not None,
    ("numba.cuda.np", "numpy_support"): SimpleNamespace(
        numpy_version=tuple(map(int, np.__version__.split(".")[:2]))
    ),
    ("numba.cuda.typing", "cffi_utils"): SimpleNamespace(SUPPORTED=find_spec("cffi") is not None),
    ("numba.cuda.utils", "PYVERSION"): sys.version_info[:2],
}
# Modules import these for a test or two.
_OPTIONAL = ("cffi",)
_SUPPORT = ("upstream.testing", "upstream.tests.support")


class MissingError(BaseException):
    """Not an Exception, so that no test passes by expecting one."""


class Missing:
    """Stands for a name that could not be imported, until it is used."""

    def __init__(self, name):
        self._name = name

    def __getattr__(self, name):
        if name.startswith("_") or name == "pytestmark":
            raise AttributeError(name)
        return Missing(f"{self._name}.{name}")

    def _fail(self, *args, **kwargs):
        raise MissingError(f"{self._name} is missing")

    __bool__ = __call__ = __eq__ = __getitem__ = __instancecheck__ = __mro_entries__ = _fail
    __hash__ = object.__hash__


def _import_name(module, name, importer):
    if importer in _SUPPORT and (module, name) in _FACTS:
        return _FACTS[module, name]
    try:
        return getattr(builtins.__import__(module, fromlist=[name]), name)
    except (ImportError, AttributeError):
        return Missing(f"{module}.{name}")


def _import(module, globals=None, locals=None, fromlist=(), level=0):
    if fromlist and module.startswith(("numba.cuda.tests", "numba.cuda.testing")):
        module = module.replace("numba.cuda", __name__, 1)
    is_top_level = locals is globals and not level
    if is_top_level and not fromlist and module in _OPTIONAL and not find_spec(module):
        return Missing(module)
    if not is_top_level or not fromlist or "*" in fromlist:
        return builtins.__import__(module, globals, locals, fromlist, level)
    importer = globals["__name__"]
    return SimpleNamespace(**{name: _import_name(module, name, importer) for name in fromlist})


class _Loader(SourceFileLoader):
    def exec_module(self, module):
        module.__builtins__ = {**vars(builtins), "__import__": _import}
        super().exec_module(module)


class _Finder:
    def find_spec(self, name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{__name__}.") else None
        if spec and spec.has_location:
            spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
