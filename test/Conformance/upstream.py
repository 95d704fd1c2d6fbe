"""Imports numba-cuda's tests, unchanged, as `upstream.tests` and `upstream.testing`.

They run under `python -m kjit`, so their `numba.cuda` is kjit's. A name that one of their modules
imports and kjit lacks fails the tests that use it, rather than the whole module.
"""

import builtins
import os
import shutil
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import SimpleNamespace

import tolerance
from tolerance import Missing

from kjit import cuda, types

FOLDER = Path(os.environ["KJIT_CONFORMANCE_DIR"])
__path__ = [str(FOLDER)]
sys.path.append(str(FOLDER / "packages"))

# These come from the wheel. The last is their table of libdevice, from which they generate tests.
_THEIRS = ("numba.cuda.tests", "numba.cuda.testing", "numba.cuda.libdevicefuncs")


def _include_folder():
    nvcc = shutil.which("nvcc")
    if not nvcc:
        raise FileNotFoundError("nvcc")
    return str(Path(nvcc).resolve().parents[1] / "include")


# What their tests read from Numba's internals to decide what to skip, or to spell a type.
_FACTS = {
    ("cuda", "pathfinder"): SimpleNamespace(find_nvidia_binary_utility=shutil.which),
    # Grid groups need no cudadevrt here, so it is never missing.
    ("numba.cuda.cudadrv", "libs"): SimpleNamespace(
        get_cudalib=lambda name, static: name,
        check_static_lib=lambda path: None,
        get_cuda_include_dir=_include_folder,
    ),
    ("numba.cuda.typing", "cffi_utils"): SimpleNamespace(
        SUPPORTED=PathFinder.find_spec("cffi") is not None
    ),
    ("numba.cuda.typing.templates", "signature"): lambda result, *args: result(*args),
    ("numba.cuda.typing.typeof", "typeof"): types.typeof,
    ("numba.cuda.utils", "PYVERSION"): sys.version_info[:2],
}
# One module takes the public names of `cuda.bf16` from the private module that defines them.
_FACTS |= {("numba.cuda._internal.cuda_bf16", n): getattr(cuda.bf16, n) for n in dir(cuda.bf16)}
_FACTS["numba.cuda._internal.cuda_bf16", "nv_bfloat16"] = types.bfloat16
_FACTS["numba.cuda.typing", "signature"] = _FACTS["numba.cuda.typing.templates", "signature"]
# numba-cuda depends on nvJitLink, so its tests of linking are never skipped for want of it.
vars(cuda.driver).setdefault("_have_nvjitlink", lambda: True)


def _import_name(module, name):
    if (module, name) in _FACTS:
        return _FACTS[module, name]
    try:
        return getattr(builtins.__import__(module, fromlist=[name]), name)
    except (ImportError, AttributeError) as error:
        return Missing(f"{module}.{name}", error)


def _import(module, globals=None, locals=None, fromlist=(), level=0):
    if fromlist and module.startswith(_THEIRS):
        module = module.replace("numba.cuda", __name__, 1)
    is_top_level = locals is globals and not level
    if not is_top_level or not fromlist or "*" in fromlist:
        return builtins.__import__(module, globals, locals, fromlist, level)
    return SimpleNamespace(**{name: _import_name(module, name) for name in fromlist})


class _Loader(SourceFileLoader):
    def get_code(self, name):
        return tolerance.compile_module(self.get_data(self.path), self.path)

    def exec_module(self, module):
        module.__builtins__ = {**vars(builtins), **tolerance.BUILTINS, "__import__": _import}
        super().exec_module(module)


class _Finder:
    def find_spec(self, name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{__name__}.") else None
        if spec and spec.has_location:
            spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
