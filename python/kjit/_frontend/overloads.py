"""Functions under `@overload` and `@register_jitable`, kjit's or Numba's."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from kjit import errors, types
from kjit._native import Object

from . import signatures
from .functions import Options, inlining_of, python_function


class Chooser(NamedTuple):
    """Takes argument types, and returns an implementation or None."""

    function: Callable[..., Any]
    #: As the decorator had them.
    options: Mapping[str, Any]
    #: For a method or an attribute, the type or the class of types that has it.
    owner: Any = None
    is_registered_with_numba: bool = False

    @property
    def target(self) -> str:
        return str(self.options.get("target", "generic"))

    def is_for(self, kind: types.Type) -> bool:
        if self.owner is None:
            return True
        if self.owner.__module__.startswith("numba.") and signatures.real_numba():
            kind = signatures.to_numba(kind)
        return isinstance(kind, self.owner) if isinstance(self.owner, type) else kind == self.owner

    def wants_numba_types(self) -> bool:
        """It must get the family of type objects that it compares them with."""
        if not signatures.real_numba():
            return False
        found = inspect.getclosurevars(self.function)
        for value in [*found.nonlocals.values(), *found.globals.values()]:
            is_module = isinstance(value, ModuleType)
            module = str(getattr(value, "__name__" if is_module else "__module__", ""))
            if module.startswith("kjit.types"):
                return False
            if module == "numba" or module.startswith(("numba.types", "numba.core.types")):
                return True
        return self.is_registered_with_numba


#: The targets that reach a kernel, the most specific first.
_TARGETS = ("cuda", "gpu", "generic")

#: Each has a function as its key, or else "<method>.name" or "<attribute>.name".
_registered: list[tuple[object, Chooser]] = []


def register(key: object, chooser: Chooser) -> None:
    _registered.append((key, chooser))
    # One that asks for every target serves Numba's CPU functions too.
    if callable(key) and chooser.options.get("target") == "generic" and signatures.real_numba():
        signatures.real_numba().extending.overload(key, **chooser.options)(chooser.function)


def _numbas() -> Iterator[tuple[object, Chooser]]:
    def chooser(template: Any, owner: Any = None) -> Chooser:
        options = {
            **template.metadata,
            "inline": template._inline._inline,
            "prefer_literal": template.prefer_literal,
        }
        return Chooser(template._overload_func, options, owner, is_registered_with_numba=True)

    templates = sys.modules.get("numba.core.typing.templates")
    if not templates:
        return
    for function, kind in templates.builtin_registry.globals:
        for template in getattr(kind, "templates", ()):
            if hasattr(template, "_overload_func"):
                yield function, chooser(template)
    for template in templates.builtin_registry.attributes:
        if hasattr(template, "_overload_func"):
            role = "method" if template.is_method else "attribute"
            yield f"<{role}>.{template._attr}", chooser(template, template.key)


def _choosers(matches: Callable[[Any], bool]) -> list[Chooser]:
    found = [
        chooser
        for key, chooser in [*_registered, *_numbas()]
        if chooser.target in _TARGETS and matches(key)
    ]
    return sorted(found, key=lambda chooser: _TARGETS.index(chooser.target))


def choosers_of(function: object) -> list[Chooser]:
    return _choosers(lambda key: key is function)


def _users_choosers(matches: Callable[[Any], bool]) -> list[Chooser]:
    """Without those with which Numba itself implements a library for the CPU."""
    return [
        chooser
        for chooser in _choosers(matches)
        if not str(chooser.function.__module__).startswith("numba.")
    ]


class OverloadSet:
    """What the compiler asks of the overloads of one function, method or attribute."""

    def __init__(
        self, choosers: list[Chooser], describe: Callable[[FunctionType, Options], Object]
    ) -> None:
        self._choosers, self._describe = choosers, describe

    def __call__(self, arguments: list[types.Type], keywords: list[str]) -> Object:
        chosen = choose(self._choosers, arguments, keywords)
        if isinstance(chosen, str):
            return Object.unusable(chosen)
        return self._describe(chosen[0], inlining_of(chosen[1].options))

    def is_for(self, owner: types.Type) -> bool:
        return any(chooser.is_for(owner) for chooser in self._choosers)


def library_member(path: str) -> object:
    """What a path such as "numpy.linalg.norm" names, if its module is loaded."""
    module, *names = path.split(".")
    found: object = sys.modules.get(module)
    for name in names:
        # A module's `__getattr__` may import, warn or raise.
        found = getattr(found, "__dict__", {}).get(name)
    return found


def choosers_at(path: str) -> list[Chooser]:
    """The user's overloads of a library's function, or of a "<method>.name"."""
    if path.startswith("<"):
        return _users_choosers(lambda key: isinstance(key, str) and key == path)
    member = library_member(path)
    return _users_choosers(lambda key: key is member)


def is_extended_module(value: object) -> bool:
    """Whether it is a module, and the user has overloaded a function of it."""
    members = {id(member) for member in vars(value).values()} if inspect.ismodule(value) else ()
    return bool(members and _users_choosers(lambda key: id(key) in members))


def jitable_function(value: object) -> FunctionType | None:
    """The function inside `@njit` or `@register_jitable`, which has one body for all types."""
    is_registered = isinstance(value, FunctionType) and any(
        chooser.function.__qualname__.startswith("register_jitable.")
        for chooser in choosers_of(value)
    )
    return python_function(value) if is_registered or hasattr(value, "py_func") else None


def _offers(choosers: list[Chooser], arguments: list[types.Type]) -> Iterator[tuple[Chooser, Any]]:
    """Each chooser with the types to try: plain ones first, unless it prefers literals."""
    plain = [types.int64 if isinstance(kind, types.IntegerLiteral) else kind for kind in arguments]
    forms = [plain] if plain == arguments else [plain, arguments]
    for chooser in choosers:
        if plain and not chooser.is_for(plain[0]):
            continue
        for form in reversed(forms) if chooser.options.get("prefer_literal") else forms:
            yield chooser, list(map(_to_numba, form)) if chooser.wants_numba_types() else form


def _to_numba(kind: types.Type) -> Any:
    if isinstance(kind, types.IntegerLiteral):
        return signatures.real_numba().types.IntegerLiteral(kind.literal_value)
    return signatures.to_numba(kind)


def choose(
    choosers: list[Chooser], arguments: list[types.Type], keywords: list[str]
) -> tuple[FunctionType, Chooser] | str:
    """The first implementation offered and who offers it, or else why there is none."""
    numba = signatures.real_numba()
    refusals = (errors.NumbaError, TypeError, *([numba.core.errors.NumbaError] if numba else []))
    reasons = [f"none of its overloads takes ({', '.join(map(str, arguments))})"]
    count = len(arguments) - len(keywords)
    for chooser, given in _offers(choosers, arguments):
        try:
            chosen = chooser.function(
                *given[:count], **dict(zip(keywords, given[count:], strict=True))
            )
        except refusals as error:
            reasons.append(str(error))
            continue
        # Numba lets a signature come first.
        chosen = chosen[1] if isinstance(chosen, tuple) else chosen
        if isinstance(chosen, FunctionType):
            return chosen, chooser
    return ": ".join(dict.fromkeys(reasons))
