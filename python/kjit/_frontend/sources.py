"""Keeps the texts that a function may have been compiled from.

kjit compiles source, and Python keeps none for a function that `exec` made. So an audit hook
remembers the latest texts and syntax trees that Python compiled. Every process that imports
kjit imports this, so it imports little itself.
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from collections import deque

from kjit import _lazy, _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from types import CodeType, FunctionType
    from typing import Any, TypeAlias

    Candidate: TypeAlias = str | bytes | ast.AST

MAX_RECORDS = 512
MAX_RECORDED_BYTES = 16 << 20
#: What a syntax tree counts as: measuring one would cost more than the hook may.
_TREE_BYTES = MAX_RECORDED_BYTES // 128

#: The file name (None for a tree), the source and its size; the latest comes first.
_records: deque[tuple[str | None, Candidate, int]] = deque()
_recorded_bytes = 0
_is_recording = False
_verifying_threads: set[int] = set()
#: For each file, its modification time and size, and its bytes.
_files: dict[str, tuple[tuple[int, int], bytes]] = {}


def _record(source: Any, filename: object) -> None:
    global _recorded_bytes
    if source is None or get_ident() in _verifying_threads:
        return
    is_text = isinstance(source, bytes)
    if is_text and b"def" not in source and b"lambda" not in source:
        return
    # A module's file stays on disk.
    caller = sys._getframe().f_back
    if caller and caller.f_code.co_filename == "<frozen importlib._bootstrap>":
        return
    size = len(source) if is_text else _TREE_BYTES
    _records.appendleft((filename if isinstance(filename, str) else None, source, size))
    _recorded_bytes += size
    while len(_records) > 1 and (
        len(_records) > MAX_RECORDS or _recorded_bytes > MAX_RECORDED_BYTES
    ):
        _recorded_bytes -= _records.pop()[2]


def start_recording() -> None:
    global _is_recording
    if not _is_recording:
        _is_recording = True
        _native.on_compile(_record)


def compile_unrecorded(source: Any, filename: str, flags: int) -> Any:
    """Python's `compile`, for kjit's own checks. A tree keeps its mode."""
    modes = {"Expression": "eval", "Interactive": "single"}
    _verifying_threads.add(get_ident())
    try:
        mode = modes.get(type(source).__name__, "exec")
        return compile(source, filename, mode, flags, dont_inherit=True)
    finally:
        _verifying_threads.discard(get_ident())


def _read_file(path: str) -> bytes | None:
    try:
        status = os.stat(path)  # noqa: PTH116
        stamp = (status.st_mtime_ns, status.st_size)
        if path not in _files or _files[path][0] != stamp:
            with open(path, "rb") as file:  # noqa: PTH123
                _files[path] = (stamp, file.read())
    except (OSError, ValueError):
        return None
    return _files[path][1]


def _main_script(code: CodeType) -> list[Candidate]:
    """What Python compiled before kjit could listen."""
    if code.co_filename == "<string>" and sys.argv[:1] == ["-c"]:
        command = sys.orig_argv[-len(sys.argv)]
        # Python 3.14 dedents the command, and the option may be glued to it.
        return [command, _lazy.load("textwrap").dedent(command), command.partition("c")[2]]
    # A file can be read again. What came through a pipe is gone.
    redirected = "/proc/self/fd/0"
    if code.co_filename == "<stdin>" and os.path.isfile(redirected):  # noqa: PTH113
        return [_read_file(redirected) or b""]
    return []


def _typed_at_prompt(function: FunctionType) -> list[Candidate]:
    """From Python 3.13, a prompt keeps each statement where only `inspect` looks."""
    try:
        return ["".join(_lazy.load("inspect").findsource(function)[0])]
    except OSError:
        return []


def candidates_for(function: FunctionType) -> list[Candidate]:
    """The sources that `function` may come from, the likeliest first.

    This is cheap, and is done as a function is decorated, since its file may change afterwards.
    """
    linecache = _lazy.load("linecache")
    code = function.__code__
    name = code.co_filename
    records = list(_records)
    found: list[Candidate] = []
    if (on_disk := _read_file(name)) is not None:
        found.append(on_disk)
    # Notebooks, doctests and zip files keep their texts here.
    elif lines := linecache.getlines(name, function.__globals__):
        found.append("".join(lines))
    elif name.startswith(("<stdin-", "<python-input-")):
        found += _typed_at_prompt(function)
    found += [source for filename, source, _ in records if filename == name]
    found += _main_script(code)
    return found + [source for filename, source, _ in records if filename is None]
