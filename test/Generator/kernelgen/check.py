"""Compares the oracle with -O0, and -O0 with each build at -O3."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from kjit import cuda

from . import oracle
from .case import Case, View


class Disagreement(Exception):
    """Its arguments are the kind of fault, and what was seen."""


@dataclass
class Launched:
    buffers: list[np.ndarray]
    error: Exception | None
    allocations: int


def _on_device(view: View, buffer: Any) -> Any:
    size = buffer.dtype.itemsize
    strides = [stride * size for stride in view.strides]
    memory = buffer.gpu_data.view(view.offset * size)
    return cuda.devicearray.DeviceNDArray(view.shape, strides, buffer.dtype, gpu_data=memory)


def _launch(case: Case, contents: list[np.ndarray], disabled: str | None) -> Launched:
    """At -O0 if `disabled` is None."""
    os.environ["KJIT_DISABLE"] = disabled or ""
    buffers = [cuda.to_device(values) for values in contents]
    arguments = [
        _on_device(argument, buffers[argument.buffer])
        if isinstance(argument, View)
        else argument.typed()
        for argument in case.arguments
    ]
    cuda.heap.enable_statistics()
    cuda.heap.reset_statistics()
    kernel = cuda.jit_source(case.source, "kernel", namespace={"np": np}, opt=disabled is not None)
    error = None
    try:
        kernel[case.grid, case.block](*arguments)
        cuda.synchronize()
    except Exception as raised:
        if type(raised).__module__ != "builtins":
            raise Disagreement(f"{type(raised).__name__} {_build(disabled)}", raised) from None
        error = raised.with_traceback(None)
    counts = cuda.heap.statistics()
    if counts.allocations != counts.frees or counts.live_bytes:
        raise Disagreement(f"unbalanced allocations {_build(disabled)}", counts)
    return Launched([buffer.copy_to_host() for buffer in buffers], error, counts.allocations)


def _build(disabled: str | None) -> str:
    if disabled is None:
        return "at -O0"
    return f"at -O3 with KJIT_DISABLE={disabled}" if disabled else "at -O3"


def _compare(what: str, number: int, got: np.ndarray, wanted: np.ndarray, bits: bool) -> None:
    differs = got != wanted
    if got.dtype.kind == "f":
        differs |= bits & (np.signbit(got) != np.signbit(wanted))
        # Hardware and LLVM choose a NaN's sign and payload.
        differs &= ~(np.isnan(got) & np.isnan(wanted))
    if differs.any():
        at = np.flatnonzero(differs)
        some = at[:8]
        raise Disagreement(
            what,
            f"{len(at)} elements of buffer {number}: at {some.tolist()} it has "
            f"{got[some].tolist()}, not {wanted[some].tolist()}",
        )


def _check_error(launched: Launched, expected: oracle.Outcome, disabled: str | None) -> None:
    if type(launched.error) not in (expected.errors or {type(None)}):
        names = sorted(error.__name__ for error in expected.errors)
        raise Disagreement(
            f"a wrong error {_build(disabled)}", f"{launched.error!r}; the oracle raised {names}"
        )


def check(case: Case, expected: oracle.Outcome) -> int:
    """Raises `Disagreement`, or gives the number of allocations in all launches."""
    contents = [buffer.contents() for buffer in case.buffers]
    plain = _launch(case, contents, None)
    _check_error(plain, expected, None)
    for number, known in enumerate(expected.known):
        got, wanted = plain.buffers[number][known], expected.buffers[number][known]
        _compare("-O0 differs from the oracle", number, got, wanted, bits=False)
    allocations = plain.allocations
    for disabled in case.variants:
        optimised = _launch(case, contents, disabled)
        _check_error(optimised, expected, disabled)
        for number, pair in enumerate(zip(optimised.buffers, plain.buffers, strict=True)):
            _compare(f"a result differs from -O0 {_build(disabled)}", number, *pair, bits=True)
        allocations += optimised.allocations
    return allocations
