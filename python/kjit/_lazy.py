"""Lets a package put off importing what most programs never use."""

import importlib
from collections.abc import Callable


def import_on_demand(
    members: dict[str, object], exports: dict[str, tuple[str, ...]]
) -> tuple[Callable[[], list[str]], Callable[[str], object]]:
    """The `__dir__` and `__getattr__` of the package whose globals are `members`.

    `exports` names submodules, each with the names that the package takes from it.
    """
    package = members["__name__"]
    homes = {name: module for module, names in exports.items() for name in names}
    children = {module.partition(".")[0]: module for module in exports}

    def names() -> list[str]:
        return sorted({*members, *homes, *children})

    def member(name: str) -> object:
        if name in homes:
            members[name] = getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
            return members[name]
        if name not in children:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        importlib.import_module(f"{package}.{children[name]}")
        return importlib.import_module(f"{package}.{name}")

    return names, member
