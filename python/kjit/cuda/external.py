"""Functions that a kernel calls, and that another compiler has compiled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kjit import _native, types
from kjit._frontend import signatures
from kjit._frontend.functions import Link

from .cudadrv import linkable_code

ABIS = {"numba": _native.Linkage.NUMBA_ABI, "c": _native.Linkage.C_ABI}


@dataclass(frozen=True, eq=False)
class ExternFunction:
    """What `declare_device` returns."""

    name: str
    sig: types.Signature
    link: tuple[Link, ...]
    use_cooperative: bool
    abi: str

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"'{self.name}' is code for a GPU; call it from a kernel")

    def _describe_external(self, read: Callable[[Link], _native.LinkInput]) -> _native.Object:
        return _native.external_function(
            self.name,
            signatures.for_compiler((self.sig.args, self.sig.return_type)),
            ABIS[self.abi],
            self.use_cooperative,
            [read(each) for each in self.link],
        )


def declare_device(
    name: str, sig: Any, link: Any = None, use_cooperative: bool = False, abi: str = "numba"
) -> ExternFunction:
    """Declares the function with the symbol `name`. A kernel that calls it is linked with `link`.

    Under Numba's ABI it is `int name(Result *, parameters...)` and returns 0 unless it failed;
    under the C ABI it is `Result name(parameters...)`. With `use_cooperative`, kernels that call
    it are launched so that it can wait for the whole grid.
    """
    if abi not in ABIS:
        raise NotImplementedError(f"Unsupported ABI: {abi}; give 'numba' or 'c'")
    parameters, result = signatures.normalize(sig)
    if result is None:
        raise TypeError(f"Return type must be given for '{name}', as in 'void(int32)'")
    declared = types.Signature(result, parameters)
    links = linkable_code._links_in(link)
    return ExternFunction(name, declared, links, bool(use_cooperative), abi)
