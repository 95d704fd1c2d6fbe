"""Stands in for `numba.cuda.libdevice`. Its names come from the compiler's table."""

from kjit import _native
from kjit.cuda.stubs import Stub

_PREFIX = "numba.cuda.libdevice."


def __dir__() -> list[str]:
    paths = _native.builtin_paths()
    return [path.removeprefix(_PREFIX) for path in paths if path.startswith(_PREFIX)]


def __getattr__(name: str) -> object:
    if name == "__all__":
        return __dir__()
    if name.startswith("_") or name not in __dir__():
        raise AttributeError(f"libdevice has no function '{name}'")
    return globals().setdefault(name, Stub(f"libdevice.{name}"))
