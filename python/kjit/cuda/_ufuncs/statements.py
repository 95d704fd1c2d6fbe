"""The text with which a ufunc's kernel calls the function."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .operands import DType

if TYPE_CHECKING:
    from .loop import Loop


class Passed(enum.Enum):
    """How the kernel gets an operand."""

    ARRAY = enum.auto()
    #: An array whose elements it converts.
    OTHER_TYPE = enum.auto()
    NUMBER = enum.auto()


def _spell(dtype: DType) -> str:
    return "np.bool_" if dtype.kind == "b" else f"np.{dtype.name}"


def statement_of(
    loop: Loop, indices: Iterable[tuple[str, ...]], passed: Sequence[Passed]
) -> tuple[list[str], str]:
    """The kernel's parameters, and its call of the function. Each array has `indices`."""
    names = [f"operand{number}" for number in range(len(passed))]
    steps, items, remaining = [], [], iter(indices)

    def hold(value: str, name: str, dtype: DType) -> str:
        steps.append(f"{name} = cuda.local.array(1, {_spell(dtype)}); {name}[0] = {value}")
        return name

    for number, (name, how) in enumerate(zip(names, passed, strict=True)):
        dtype, rank = loop.dtypes[number], loop.ranks[number]
        if how is not Passed.NUMBER:
            index = ", ".join([*next(remaining), *(() if rank is None else ["..."])])
            item = f"{name}[{index or '()'}]"
            converts = how is Passed.OTHER_TYPE and number < loop.inputs
            items.append(f"{_spell(dtype)}({item})" if converts else item)
        else:
            items.append(name if rank is None else hold(name, f"held{number}", dtype))
    call = f"function({', '.join(items[: len(items) - loop.returns])})"
    if loop.returns and passed[-1] is Passed.OTHER_TYPE:
        call = hold(call, "result", loop.dtypes[-1]) + "[0]"
    return names, "; ".join([*steps, f"{items[-1]} = {call}" if loop.returns else call])
