"""Which of a ufunc's signatures takes the inputs of a call."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from kjit.cuda.cudadrv._conversions import Weak, fits, fits_exactly

from .operands import DType, DTypes, Operand, is_on_device

Rule = Callable[[Operand, DType], bool]


def _is_exact(operand: Operand, dtype: DType) -> bool:
    return bool(operand.dtype == dtype)


def _is_safe(operand: Operand, dtype: DType) -> bool:
    return bool(np.can_cast(operand.dtype, dtype))


def _rules(inputs: Sequence[Operand], checks_arrays: bool) -> list[Rule]:
    strong = [each.dtype for each in inputs if not isinstance(each, Weak)]

    def adapts(operand: Operand, dtype: DType) -> bool:
        """A Python number rounds only beside an array of floats, as in NumPy."""
        if not isinstance(operand, Weak):
            return False
        may_round = any(each.kind in "fc" and np.can_cast(each, dtype) for each in strong)
        return (fits if may_round else fits_exactly)(operand, dtype)

    def keeps_arrays(operand: Operand, dtype: DType) -> bool:
        return _is_exact(operand, dtype) or adapts(operand, dtype)

    def widens(operand: Operand, dtype: DType) -> bool:
        return _is_safe(operand, dtype) or adapts(operand, dtype)

    def keeps_values(operand: Operand, dtype: DType) -> bool:
        is_checked = not is_on_device(operand) and (checks_arrays or not operand.ndim)
        return _is_safe(operand, dtype) or (is_checked and fits(operand, dtype))

    return [_is_exact, *([keeps_arrays, widens] if strong else [_is_safe]), keeps_values]


def choose(
    name: str, loops: Sequence[DTypes], inputs: Sequence[Operand], checks_arrays: bool
) -> int:
    """The first loop that takes the inputs under the strictest rule that any meets.

    With `checks_arrays`, the last rule takes an array of the host whose values a loop holds.
    """
    for rule in _rules(inputs, checks_arrays):
        for index, loop in enumerate(loops):
            if all(map(rule, inputs, loop)):
                return index

    def listed(dtypes: Sequence[DType]) -> str:
        return f"({', '.join(map(str, dtypes[: len(inputs)]))})"

    advice = "convert the arguments"
    if any(map(is_on_device, inputs)):
        advice = "a device array does not support .astype(), so convert it before copying it"
    raise TypeError(
        f"No matching version of '{name}' for {listed([each.dtype for each in inputs])}: it takes "
        f"{' or '.join(map(listed, loops))}; {advice}, or add a signature"
    )
