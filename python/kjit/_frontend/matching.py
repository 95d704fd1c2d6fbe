"""Finds a function in the texts that it may come from, and proves it by compiling them."""

from __future__ import annotations
import __future__

import ast
import dis
import functools
import importlib.util
import inspect
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from types import CodeType, SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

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
_REWRITER = "_pytest.assertion.rewrite"


def _behaviour(code: CodeType) -> object:
    """All of a code object that decides what it does."""
    bytecode: Any = dis.Bytecode(code)
    steps = list(bytecode)
    kept = [step for step in steps if step.opname not in _IGNORED]
    position, positions = 0, {}
    for step in steps:
        positions[step.offset] = position
        position += step.opname not in _IGNORED
    positions[len(code.co_code)] = position

    def operand(step: dis.Instruction) -> object:
        if step.opcode in dis.hasjrel:
            return positions[step.argval]
        value = step.argval
        return _behaviour(value) if isinstance(value, CodeType) else (type(value), repr(value))

    handlers = [
        (positions[entry.start], positions[entry.end], positions[entry.target])
        for entry in bytecode.exception_entries
    ]
    actions = [(_SYNONYMS.get(step.opname, step.opname), operand(step)) for step in kept]
    return _parameters(code), actions, handlers


def _parameters(code: CodeType) -> object:
    count = code.co_argcount + code.co_kwonlyargcount
    stars = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return code.co_varnames[:count], code.co_posonlyargcount, code.co_argcount, stars


def _is_same(code: CodeType, other: CodeType) -> bool:
    if code.co_firstlineno != other.co_firstlineno:
        return False
    return code == other or _behaviour(code) == _behaviour(other)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _try_compile(source: str | ast.AST, flags: int) -> Any:
    try:
        # Python gave its warnings when it compiled this itself.
        with warnings.catch_warnings(action="ignore"):
            return compile_unrecorded(source, "<kjit>", flags)
    except (SyntaxError, TypeError, ValueError):
        return None


def _compile(source: str | ast.AST, flags: int) -> tuple[CodeType, ...]:
    module = _try_compile(source, flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return tuple(_nested(module)) if module else ()


class _Asserts(Enum):
    """pytest rewrites `assert` as it imports a test, and keeps no tree."""

    PLAIN = auto()
    REWRITTEN = auto()
    #: With pytest's `enable_assertion_pass_hook`.
    REPORTED = auto()

    @staticmethod
    def of(code: CodeType) -> _Asserts:
        names = {name for part in (code, *_nested(code)) for name in part.co_names}
        if "@pytest_ar" not in names or _REWRITER not in sys.modules:
            return _Asserts.PLAIN
        return _Asserts.REPORTED if "_call_assertion_pass" in names else _Asserts.REWRITTEN

    def applied_to(self, text: str) -> str | ast.AST:
        if self is _Asserts.PLAIN:
            return text
        tree = _parse(text)
        settings = SimpleNamespace(getini=lambda _: self is _Asserts.REPORTED)
        sys.modules[_REWRITER].rewrite_asserts(tree, text.encode(), None, settings)
        return tree


# A tree may change, so only texts are remembered.
@functools.lru_cache(maxsize=64)
def _codes_by_line(text: str, flags: int, asserts: _Asserts) -> dict[int, list[CodeType]]:
    codes: dict[int, list[CodeType]] = {}
    for code in _compile(asserts.applied_to(text), flags):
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
    """An empty module if the text has a fault."""
    return _try_compile(text, ast.PyCF_ONLY_AST) or ast.Module([], [])


def _start(node: ast.FunctionDef | ast.Lambda) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _behaviour_alone(statements: list[ast.stmt], like: CodeType, flags: int) -> object:
    """That of the function which `statements` make, in a scope such as `like` was made in."""
    wrapped = _parse(f"def _({', '.join(like.co_freevars)}): pass")
    assert isinstance(wrapped.body[0], ast.FunctionDef)
    # A function at the top of a module finds itself among the globals.
    is_global = like.co_name.isidentifier() and like.co_name not in like.co_freevars
    declared = _parse(f"global {like.co_name}").body if is_global else []
    wrapped.body[0].body = declared + statements
    # The code of a lambda among the defaults comes earlier.
    own = [
        item
        for wrapper in _compile(wrapped, flags)[:1]
        for item in wrapper.co_consts
        if isinstance(item, CodeType) and item.co_name != "__annotate__"
    ]
    return _behaviour(own[-1]) if own else None


def _as_statement(node: ast.FunctionDef | ast.Lambda) -> ast.stmt:
    return ast.copy_location(ast.Expr(node), node) if isinstance(node, ast.Lambda) else node


def _is_compiled_from(code: CodeType, node: ast.FunctionDef | ast.Lambda, flags: int) -> bool:
    return _behaviour_alone([_as_statement(node)], code, flags) == _behaviour(code)


def _on_one_line(part: Any) -> Any:
    """A copy of a tree. Python merges and reorders instructions only within a line."""
    if isinstance(part, list):
        return [_on_one_line(item) for item in part]
    if not isinstance(part, ast.AST):
        return part
    fields = {name: _on_one_line(value) for name, value in ast.iter_fields(part)}
    return type(part)(**fields, **dict.fromkeys(part._attributes, 1))


def _text_of(node: ast.FunctionDef | ast.Lambda, code: CodeType, flags: int) -> str | None:
    """None if no text means the same: `ast.unparse` writes the square of -1 as `-1 ** 2`."""
    text = ast.unparse(node)
    original, written = (
        _behaviour_alone(_on_one_line(statements), code, flags)
        for statements in ([_as_statement(node)], _parse(text).body)
    )
    return text if original and original == written else None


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
            if _is_compiled_from(code, node, flags) and (text := _text_of(node, code, flags)):
                return Located(f"<tree of {code.co_name}>", text, 1, 0 if is_lambda else None)
        return None

    text = _decode(source)
    if not _matches_by_its_lines(code, text, flags) and not any(
        _is_same(code, other)
        for other in _codes_by_line(text, flags, _Asserts.of(code)).get(line, ())
    ):
        return None
    if not is_lambda:
        return Located(code.co_filename, text, line, None)
    for node in _functions_at(_parse(text), line):
        if isinstance(node, ast.Lambda) and _is_compiled_from(code, node, flags):
            return Located(code.co_filename, text, line, node.col_offset)
    return None


def locate(code: CodeType, candidates: Iterable[Candidate]) -> Located | None:
    matches = filter(None, (_locate_in(source, code) for source in candidates))
    return with_large_stack(lambda: next(matches, None))
