"""Reads the options that `cuda.jit` and `cuda.compile` share."""

from __future__ import annotations

from typing import Any

from kjit import _config, _lazy, _native
from kjit._frontend.functions import Options

DEFAULTS: dict[str, Any] = _native.jit_options()


def complete(given: dict[str, Any]) -> dict[str, Any]:
    """The options with their defaults. Refuses those that kjit does not have."""
    for name in given:
        if name not in DEFAULTS:
            raise TypeError(f"cuda.jit has no option '{name}'; it has {', '.join(DEFAULTS)}")
    configured = {"debug": bool(_config.CUDA_DEBUGINFO_DEFAULT), "opt": _config.OPT != 0}
    chosen = {name: value for name, value in given.items() if value is not None}
    return DEFAULTS | configured | chosen


def for_compiler(options: dict[str, Any]) -> Options:
    """Refuses a value that its option does not take."""
    link = options["link"]
    result = Options.of(
        options, _lazy.load("kjit.cuda.cudadrv.linkable_code")._links_in(link) if link else ()
    )
    _native.FunctionOptions(result.given, [])
    return result
