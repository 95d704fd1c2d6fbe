"""A Python function together with its source and its options."""

from __future__ import annotations

import dis
from collections.abc import Mapping
from types import CodeType, FunctionType
from typing import Any, NamedTuple, Protocol

from kjit import _native, errors

from . import matching, sources
from .signatures import Normalized


class Link(Protocol):
    """Something that `link=` names."""

    def _to_native(self) -> _native.LinkInput: ...


class Options(NamedTuple):
    """The options of `cuda.jit`. The compiler's table says what each of `given` means."""

    given: tuple[tuple[str, object], ...] = ()
    link: tuple[Link, ...] = ()

    @staticmethod
    def of(given: Mapping[str, object], link: tuple[Link, ...] = ()) -> Options:
        """A cost model needs Numba's IR, so one given as `inline` leaves the choice to kjit."""
        kept = {name: given[name] for name in given.keys() - {"link", "extensions"}}
        if callable(kept.get("inline")):
            del kept["inline"]
        return Options(tuple(sorted(kept.items())), link)


def inlining_of(options: Mapping[str, Any]) -> Options:
    """Of the options of `njit` and `overload`, kernels heed only these."""
    given = {**options, **options.get("jit_options", {})}
    return Options.of({name: given[name] for name in ("inline", "forceinline") if name in given})


class Source:
    """The source of one function: gathered now, and verified when it is first needed."""

    def __init__(self, function: FunctionType) -> None:
        self._code: Any = function.__code__
        self._name = function.__qualname__
        self._candidates = sources.candidates_for(function)
        self._located: matching.Located | None = None

    def locate(self) -> matching.Located:
        if self._located is None:
            self._located = matching.locate(self._code, self._candidates)
        if self._located is None:
            raise errors.compile_error(
                errors.SourceNotFoundError,
                f"{self._code.co_filename}:{self._code.co_firstlineno}: error: the source of "
                f"'{self._name}' cannot be found, or has changed since Python compiled it; import "
                "kjit before generating code, run a script with `python -m kjit`, or pass the "
                "text to cuda.jit_source()",
            )
        self._candidates = []
        return self._located

    def __getstate__(self) -> dict[str, Any]:
        """Another process may have no such file."""
        return {"_located": self.locate()}


class Compilable(NamedTuple):
    function: FunctionType
    source: Source
    options: Options = Options()
    #: A call from a kernel converts its arguments to one of them.
    signatures: tuple[Normalized, ...] = ()


def python_function(value: object) -> FunctionType | None:
    """A plain function, or the one inside a dispatcher of Numba's or of ours."""
    function = getattr(value, "py_func", value)
    return function if isinstance(function, FunctionType) else None


def global_names(code: CodeType) -> set[str]:
    inner = [global_names(item) for item in code.co_consts if isinstance(item, CodeType)]
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*inner)
