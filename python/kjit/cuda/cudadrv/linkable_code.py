"""Other compilers' code, held in memory, for `link=`."""

from __future__ import annotations

import functools
import io
import os
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from kjit import _config, _native
from kjit._native import LinkKind
from kjit._runtime.errors import LinkerError

__all__ = [
    "LTOIR",
    "Archive",
    "CUSource",
    "Cubin",
    "Fatbin",
    "LinkableCode",
    "LoadedCode",
    "Object",
    "PTXSource",
]


@dataclass(frozen=True)
class LoadedCode:
    """What a callback gets: a kernel's code, loaded in the current context."""

    #: The driver's `CUlibrary`; before CUDA 12, which has none, the `CUmodule`.
    handle: int
    #: The driver's `CUmodule`.
    module: int


class _WhileLoaded:
    """Lives as long as the module does."""


class LinkableCode:
    """`data` is text, bytes, a StringIO or a BytesIO, and is read when a kernel is compiled.

    Each module that holds the code is passed to `setup_callback` before its first launch, and to
    `teardown_callback` before it is unloaded. `nrt` has no effect: code that calls the runtime
    gets it.
    """

    kind: ClassVar[LinkKind]

    def __init__(
        self,
        data: Any,
        name: str | None = None,
        setup_callback: Callable[[LoadedCode], object] | None = None,
        teardown_callback: Callable[[LoadedCode], object] | None = None,
        nrt: bool = False,
    ) -> None:
        for role, callback in ("setup", setup_callback), ("teardown", teardown_callback):
            if callback is not None and not callable(callback):
                raise TypeError(f"{role}_callback must be callable, and {callback!r} is not")
        self._data = data
        self._folders: list[str] = []
        self.name = name or f"<unnamed-{self.kind.name.lower()}>"
        self.setup_callback = setup_callback
        self.teardown_callback = teardown_callback
        self.nrt = nrt

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    @property
    def data(self) -> Any:
        is_stream = isinstance(self._data, io.StringIO | io.BytesIO)
        return self._data.getvalue() if is_stream else self._data

    @staticmethod
    def from_path(path: str | os.PathLike[str]) -> LinkableCode:
        """Reads a file now. Its extension gives the class."""
        code = _from_native(_read(path))
        code._folders = [str(Path(path).resolve().parent)]
        return code

    @staticmethod
    def from_path_or_obj(given: str | os.PathLike[str] | LinkableCode) -> LinkableCode:
        return given if isinstance(given, LinkableCode) else LinkableCode.from_path(given)

    def _on_load(self, module: int, library: int) -> _WhileLoaded:
        loaded, token = LoadedCode(library or module, module), _WhileLoaded()
        if self.setup_callback:
            self.setup_callback(loaded)
        if self.teardown_callback:
            weakref.finalize(token, self.teardown_callback, loaded)
        return token

    def _to_native(self) -> _native.LinkInput:
        data = self.data
        if not isinstance(data, str | bytes | bytearray | memoryview):
            raise TypeError(f"{self!r} holds a {type(data).__name__}; give it text or bytes")
        # A callback's globals may hold the kernel, and no collector sees through compiled code.
        # The kernel's options or captures keep this object.
        on_load = functools.partial(type(self)._on_load, weakref.proxy(self))
        return _native.LinkInput(
            self.kind,
            self.name,
            data.encode(errors="surrogateescape") if isinstance(data, str) else bytes(data),
            self._folders + _search_paths(),
            on_load if self.setup_callback or self.teardown_callback else None,
        )


class CUSource(LinkableCode):
    """CUDA C++, which NVRTC compiles."""

    kind = LinkKind.CU


class PTXSource(LinkableCode):
    kind = LinkKind.PTX


class Cubin(LinkableCode):
    """A relocatable cubin, as `nvcc -rdc=true -cubin` makes."""

    kind = LinkKind.CUBIN


class Fatbin(LinkableCode):
    kind = LinkKind.FATBIN


class Object(LinkableCode):
    """An object file with device code, as `nvcc -dc` makes."""

    kind = LinkKind.OBJECT


class Archive(LinkableCode):
    """A static library of such objects."""

    kind = LinkKind.ARCHIVE


class LTOIR(LinkableCode):
    kind = LinkKind.LTOIR


def _search_paths() -> list[str]:
    return [folder for folder in (_config.CUDA_NVRTC_EXTRA_SEARCH_PATHS or "").split(":") if folder]


def _read(path: str | os.PathLike[str]) -> _native.LinkInput:
    try:
        return _native.LinkInput.from_file(os.fspath(path), _search_paths())
    except LinkerError as error:
        if error.diagnostic == "link-file-missing" and not Path(path).exists():
            raise LinkerError(f"{os.fspath(path)} not found") from None
        raise


def _from_native(code: _native.LinkInput) -> LinkableCode:
    kinds = (CUSource, PTXSource, Cubin, Fatbin, Object, Archive, LTOIR)
    kind = next(each for each in kinds if each.kind == code.kind)
    is_text = kind in (CUSource, PTXSource)
    return kind(code.data.decode(errors="surrogateescape") if is_text else code.data, code.name)


@dataclass(frozen=True)
class _File:
    """A path given to `link=`. It is read when a kernel is compiled."""

    path: str

    def _to_native(self) -> _native.LinkInput:
        return _read(self.path)


def _links_in(link: Any) -> tuple[LinkableCode | _File, ...]:
    """What `link=` names: nothing, one thing, or a collection."""
    items = link if isinstance(link, list | tuple | set | frozenset) else [link] if link else []
    for item in items:
        if not isinstance(item, str | os.PathLike | LinkableCode | _File):
            raise TypeError(
                f"Expected path to file or a LinkableCode object, not {type(item).__name__}; wrap "
                "code in memory in cuda.CUSource, cuda.Cubin or their like"
            )
    return tuple(
        item if isinstance(item, LinkableCode | _File) else _File(os.fspath(item)) for item in items
    )
