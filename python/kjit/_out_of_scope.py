"""Says why Numba's compiler internals and its lowering API cannot be imported."""

import sys

# The modules under numba.cuda that are Numba's compiler. One that kjit has is found first.
_INTERNALS = frozenset(
    """
    _internal cext cgutils codegen core cpython cudadecl cudaimpl cudamath datamodel debuginfo
    descriptor flags itanium_mangler libdevicedecl libdevicefuncs libdeviceimpl lowering mathimpl
    misc models nvvmutils printimpl target typeconv typing cudadrv.nvvm
    """.split()
)


def refusal(name: str) -> ImportError:
    """The error for a module or function, named as it is under numba.cuda."""
    return ImportError(
        f"numba.cuda.{name} is out of scope for kjit, which has its own compiler in place of "
        "Numba's compiler internals and lowering API; write a device function or an @overload "
        "instead, or run this program with numba-cuda",
        name=f"kjit.cuda.{name}",
    )


class _Finder:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name.startswith("kjit.cuda."):
            name = name.removeprefix("kjit.cuda.")
            if name in _INTERNALS or name.partition(".")[0] in _INTERNALS:
                raise refusal(name)


def install() -> None:
    sys.meta_path.append(_Finder())
