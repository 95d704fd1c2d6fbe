"""Compares the oracle with -O0, and -O0 with each build at -O3."""

import contextlib
import functools
import os
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kjit import cuda

from . import oracle, writer
from .case import Case, View
from .workers import Fault

_LAUNCHES = 3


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


def _compiled(case: Case, disabled: str | None) -> Any:
    """At -O0 if `disabled` is None. The first launch reads the variable."""
    os.environ["KJIT_DISABLE"] = disabled or ""
    return cuda.jit_source(case.source, "kernel", namespace={"np": np}, opt=disabled is not None)


def _launch(kernel: Any, case: Case, build: str) -> Launched:
    buffers = [cuda.to_device(buffer.contents()) for buffer in case.buffers]
    arguments = [
        _on_device(argument, buffers[argument.buffer])
        if isinstance(argument, View)
        else argument.typed()
        for argument in case.arguments
    ]
    cuda.heap.enable_statistics()
    cuda.heap.reset_statistics()
    error = None
    try:
        kernel[case.grid, case.block](*arguments)
        cuda.synchronize()
    except Exception as raised:
        if type(raised).__module__ != "builtins":
            raise Fault(f"{type(raised).__name__} {build}", str(raised)) from None
        error = raised.with_traceback(None)
    counts = cuda.heap.statistics()
    if counts.allocations != counts.frees or counts.live_bytes:
        raise Fault(f"unbalanced allocations {build}", str(counts))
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
        raise Fault(
            what,
            f"{len(at)} elements of buffer {number}: at {some.tolist()} it has "
            f"{got[some].tolist()}, not {wanted[some].tolist()}",
        )


def _check_error(launched: Launched, expected: oracle.Outcome, build: str) -> None:
    if type(launched.error) not in (expected.errors or {type(None)}):
        names = sorted(error.__name__ for error in expected.errors)
        raise Fault(f"a wrong error {build}", f"{launched.error!r}; the oracle raised {names}")


@functools.lru_cache(maxsize=1)
def _defined_launches(case: Case) -> list[tuple[Case, oracle.Outcome]]:
    """A launch costs far less than a build, and other data take other branches."""
    launches = [(case, oracle.run(case))]
    for number in range(1, 1 if case.is_large else _LAUNCHES):
        other = case.with_other_data(number)
        with contextlib.suppress(oracle.Unspecified):
            launches.append((other, oracle.run(other)))
    return launches


def _milliseconds() -> int:
    return round(1000 * time.process_time())


class Chosen(NamedTuple):
    family: str
    case: Case | None
    #: Why the oracle refused those before it.
    discarded: Counter[str]
    counts: Counter[str]


def first_defined(seed: int, families: list[str], large: float, every_variant: bool) -> Chosen:
    discarded, start = Counter(), _milliseconds()
    cases = writer.candidates(seed, families, large, every_variant)
    while True:
        family, case = next(cases)
        try:
            _defined_launches(case)
        except oracle.Unspecified as reason:
            discarded[str(reason)] += 1
            continue
        counts = Counter({"oracle ms": _milliseconds() - start, "large": int(case.is_large)})
        return Chosen(family, case, discarded, counts)


def replay(case: Case) -> None:
    try:
        check(case)
    except oracle.Unspecified as reason:
        raise Fault("the kernel has no single right result", str(reason)) from None


def check(case: Case) -> Counter[str]:
    """Gives counts of what ran, or raises `Fault`."""
    start = _milliseconds()
    launches, counts, at_level_0 = _defined_launches(case), Counter(), []
    for disabled in None, *case.variants:
        kernel, build = _compiled(case, disabled), _build(disabled)
        for number, (launch, expected) in enumerate(launches):
            got = _launch(kernel, launch, build)
            _check_error(got, expected, build)
            if disabled is None:
                at_level_0.append(got.buffers)
                for at, known in enumerate(expected.known):
                    pair = got.buffers[at][known], expected.buffers[at][known]
                    _compare("-O0 differs from the oracle", at, *pair, bits=False)
            else:
                for at, pair in enumerate(zip(got.buffers, at_level_0[number], strict=True)):
                    _compare(f"a result differs from -O0 {build}", at, *pair, bits=True)
            counts.update(launches=1, raised=int(bool(got.error)), allocations=got.allocations)
        counts.update(builds=1)
    counts["builds ms"] = _milliseconds() - start
    return counts
