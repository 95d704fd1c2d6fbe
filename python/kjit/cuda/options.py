"""Reads the options that `cuda.jit` and `cuda.compile` share."""

from __future__ import annotations

import operator
from typing import Any

from kjit import _config
from kjit._frontend.functions import Options, asks_to_inline

from . import cudadrv

#: These hint at something, and ignoring them changes no result.
_HINTS = frozenset({"cache", "nopython", "nogil"})
DEFAULTS: dict[str, Any] = {
    "device": False,
    "debug": False,
    "boundscheck": False,
    "opt": True,
    "fastmath": False,
    "promotion": "numba",
    "lineinfo": False,
    "inline": "never",
    "forceinline": False,
    "cache": False,
    "link": (),
    "lto": False,
    "extensions": (),
    "max_registers": None,
    "launch_bounds": None,
    "shared_memory_carveout": None,
}
_CARVEOUTS = {"default": -1, "maxl1": 0, "maxshared": 100}


def _limits(name: str, value: Any, most: int) -> tuple[int, ...]:
    given = () if value is None else value if isinstance(value, tuple) else (value,)
    limits = tuple(map(operator.index, given))
    if len(limits) > most:
        words = name.replace("_", " ")
        raise ValueError(f"Got {len(limits)} {words}: {value!r}; {name} takes at most {most}")
    if not all(0 < limit < 2**31 for limit in limits):
        raise ValueError(f"{name} takes at most {most} positive integers, not {value!r}")
    return limits + (0,) * (most - len(limits))


def _carveout(value: Any) -> int:
    if isinstance(value, str):
        if value.lower() not in _CARVEOUTS:
            raise ValueError(
                f"Invalid carveout value {value!r}; give 'MaxL1', 'MaxShared', 'default' or a "
                "percentage"
            )
        return _CARVEOUTS[value.lower()]
    percent = -1 if value is None else operator.index(value)
    if not -1 <= percent <= 100:
        raise ValueError(f"shared_memory_carveout must be between -1 and 100, not {percent}")
    return percent


def complete(given: dict[str, Any]) -> dict[str, Any]:
    """The options with their defaults. Refuses those that kjit does not have."""
    for name in given:
        if name not in DEFAULTS and name not in _HINTS:
            raise TypeError(f"cuda.jit has no option '{name}'; it has {', '.join(DEFAULTS)}")
    configured = {"debug": bool(_config.CUDA_DEBUGINFO_DEFAULT), "opt": _config.OPT != 0}
    chosen = {name: value for name, value in given.items() if value is not None}
    return DEFAULTS | configured | chosen


def for_compiler(options: dict[str, Any]) -> Options:
    if options["promotion"] not in ("numba", "numpy"):
        raise ValueError(f"promotion is 'numba' or 'numpy', not {options['promotion']!r}")
    threads, blocks, cluster = _limits("launch_bounds", options["launch_bounds"], 3)
    return Options(
        debug=bool(options["debug"]),
        boundscheck=bool(options["boundscheck"]),
        opt=bool(options["opt"]),
        fastmath=bool(options["fastmath"]),
        numpy_promotion=options["promotion"] == "numpy",
        max_registers=_limits("max_registers", options["max_registers"], 1)[0],
        launch_bounds=(threads, blocks, cluster),
        always_inline=asks_to_inline(options),
        link=cudadrv.linkable_code._links_in(options["link"]) if options["link"] else (),
        lto=bool(options["lto"]),
        lineinfo=bool(options["lineinfo"]),
        shared_carveout=_carveout(options["shared_memory_carveout"]),
    )
