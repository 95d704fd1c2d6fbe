"""Finds a function in the texts that it may come from, and proves it by compiling them."""

from __future__ import annotations
import __future__

import ast
import dis
import functools
import importlib.util
import re
import warnings
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, NamedTuple

from kjit import _native

from .sources import compile_unrecorded
from .stacks import with_large_stack

if TYPE_CHECKING:
    from .sources import Candidate


class Located(NamedTuple):
    """Where a function starts, in the text of a whole module."""

    path: str
    text: str
    line: int
    lambda_column: int | None


@functools.lru_cache(maxsize=64)
def parsed(path: str, text: str) -> _native.SourceText:
    """One object for each text, so that the compiler parses a file once."""
    return _native.SourceText(path.encode(errors="replace").decode(), text)


# How a method is loaded depends on what else its module imports, and a notebook compiles each
# statement as a module of its own.
_IGNORED = {"EXTENDED_ARG", "NOP", "PUSH_NULL"}
_SYNONYMS = {"LOAD_METHOD": "LOAD_ATTR"}


def _behaviour(code: CodeType) -> object:
    """All of a code object that decides what it does."""
    steps = list(dis.get_instructions(code))
    kept = [step for step in steps if step.opname not in _IGNORED]
    position, positions = 0, {}
    for step in steps:
        positions[step.offset] = position
        position += step.opname not in _IGNORED

    def operand(step: dis.Instruction) -> object:
        if step.opcode in dis.hasjrel:
            return positions[step.argval]
        value = step.argval
        return _behaviour(value) if isinstance(value, CodeType) else (type(value), repr(value))

    return _parameters(code), [(_SYNONYMS.get(s.opname, s.opname), operand(s)) for s in kept]


def _parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _is_same(code: CodeType, other: CodeType) -> bool:
    if code.co_firstlineno != other.co_firstlineno:
        return False
    # pytest rewrites `assert` into code that only it can read, and keeps no tree.
    if any(name.startswith("@py") for part in (code, *_nested(code)) for name in part.co_names):
        return code.co_name == other.co_name and _parameters(code) == _parameters(other)
    return code == other or _behaviour(code) == _behaviour(other)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _compile(source: str | ast.AST, flags: int) -> tuple[CodeType, ...]:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        # Python gave its warnings when it compiled this itself.
        with warnings.catch_warnings(action="ignore"):
            return tuple(_nested(compile_unrecorded(source, "<kjit>", flags)))
    except (SyntaxError, TypeError, ValueError):
        return ()


# A tree may change, so only texts are remembered.
@functools.lru_cache(maxsize=64)
def _codes_by_line(text: str, flags: int) -> dict[int, list[CodeType]]:
    codes: dict[int, list[CodeType]] = {}
    for code in _compile(text, flags):
        codes.setdefault(code.co_firstlineno, []).append(code)
    return codes


@functools.lru_cache(maxsize=16)
def _decode(source: str | bytes) -> str:
    """As text that needs no coding line, since kjit's parser is given UTF-8."""
    if isinstance(source, bytes):
        try:
            source = importlib.util.decode_source(source)
        except (SyntaxError, UnicodeError):
            return ""
    head = source.split("\n", 2)
    head[:2] = [re.sub(r"^(\s*#.*)coding[:=]", r"\1coding ", line) for line in head[:2]]
    return "\n".join(head)


def _parse(text: str) -> ast.Module:
    tree: ast.Module = compile_unrecorded(text, "<kjit>", ast.PyCF_ONLY_AST)
    return tree


def _start(node: ast.FunctionDef | ast.Lambda) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _match_alone(code: CodeType, node: ast.FunctionDef | ast.Lambda, flags: int) -> str | None:
    """The text of `node`, if that behaves as `code` does."""
    text = ast.unparse(node)
    cells = ", ".join(code.co_freevars)
    wrapped = _parse(f"def _({cells}): pass")
    assert isinstance(wrapped.body[0], ast.FunctionDef)
    wrapped.body[0].body = _parse(text).body
    # The wrapper's last constant that is code comes after any lambda among the defaults.
    wrapper = _compile(wrapped, flags)[:1]
    own = [item for outer in wrapper for item in outer.co_consts if isinstance(item, CodeType)]
    return text if own and _behaviour(own[-1]) == _behaviour(code) else None


def _functions_at(tree: ast.AST, line: int) -> Iterator[ast.FunctionDef | ast.Lambda]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda) and _start(node) == line:
            yield node


_IMPORT = re.compile(r"(import|from) ")
_STATEMENT = re.compile(r"[^\s#]")


@functools.lru_cache(maxsize=16)
def _shortcuts_left(text: str) -> Iterator[bool]:
    """Each reads all the lines before its function, so many cost more than one compile."""
    return iter([True] * 4)


def _matches_by_its_lines(code: CodeType, text: str, flags: int) -> bool:
    """Proves a function at the top of a module, without compiling the rest of that."""
    # Only compiling all of it shows where a text such as that of <stdin> ends.
    if code.co_filename.startswith("<") or code.co_qualname != code.co_name or "\r" in text:
        return False
    if not next(_shortcuts_left(text), False):
        return False
    lines, first = text.split("\n"), code.co_firstlineno - 1
    end = max((line or 0 for _, _, line in code.co_lines()), default=0)
    while end < len(lines) and not _STATEMENT.match(lines[end]):
        end += 1
    imports = [line if _IMPORT.match(line) else "" for line in lines[:first]]
    return code in _compile("\n".join(imports + lines[first:end]), flags)


def _locate_in(source: Candidate, code: CodeType) -> Located | None:
    flags = code.co_flags & __future__.annotations.compiler_flag
    line, is_lambda = code.co_firstlineno, code.co_name == "<lambda>"
    if isinstance(source, ast.AST):
        if not any(_is_same(code, other) for other in _compile(source, flags)):
            return None
        # Several nodes of a rewritten tree may claim one line.
        for node in _functions_at(source, line):
            if text := _match_alone(code, node, flags):
                return Located(f"<tree of {code.co_name}>", text, 1, 0 if is_lambda else None)
        return None

    text = _decode(source)
    if not _matches_by_its_lines(code, text, flags) and not any(
        _is_same(code, other) for other in _codes_by_line(text, flags).get(line, ())
    ):
        return None
    if not is_lambda:
        return Located(code.co_filename, text, line, None)
    for node in _functions_at(_parse(text), line):
        if isinstance(node, ast.Lambda) and _match_alone(code, node, flags):
            return Located(code.co_filename, text, line, node.col_offset)
    return None


def locate(code: CodeType, candidates: Iterable[Candidate]) -> Located | None:
    matches = filter(None, (_locate_in(source, code) for source in candidates))
    return with_large_stack(lambda: next(matches, None))
