import enum
from collections.abc import Callable, Sequence

from .compiler import Linkage, Object
from .type_objects import DeclaredSignature

class LinkKind(enum.Enum):
    CU = 0
    PTX = 1
    CUBIN = 2
    FATBIN = 3
    OBJECT = 4
    ARCHIVE = 5
    LTOIR = 6

class LinkInput:
    def __init__(
        self,
        kind: LinkKind,
        name: str,
        data: bytes,
        include_folders: Sequence[str],
        on_load: Callable[[int, int], object] | None,
    ) -> None: ...
    @staticmethod
    def from_file(path: str, include_folders: Sequence[str], /) -> LinkInput: ...
    @property
    def kind(self) -> LinkKind: ...
    @property
    def name(self) -> str: ...
    @property
    def data(self) -> bytes: ...

def external_function(
    name: str,
    signature: DeclaredSignature,
    abi: Linkage,
    cooperative: bool,
    links: Sequence[LinkInput],
    /,
) -> Object: ...
def compile_source(
    source: LinkInput, arch: str, ltoir: bool, lineinfo: bool, debug: bool
) -> tuple[LinkInput, str]: ...
def nvrtc_capabilities() -> list[tuple[int, int]]: ...
def header_folders() -> list[str]: ...
def default_arch() -> str: ...
