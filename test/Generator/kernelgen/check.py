"""Compares the oracle with -O0, and -O0 with each optimised build."""

import cmath
import contextlib
import functools
import math
import os
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kjit import cuda

from . import dtypes, oracle, writer
from .case import GPU_CHOICES, Case, View, columns
from .workers import Fault

_LAUNCHES = 3
_NAMESPACE = {"np": np, "math": math, "cmath": cmath, "bfloat16": dtypes.BFLOAT16.type}
#: Before a transformation's name, in the counts.
TRANSFORMED = "by "
#: That of an allocation of its own.
_BUFFER_ALIGNMENT = 256


class _Image:
    """All buffers of a launch in one allocation, since each copy waits for a GPU that is shared."""

    def __init__(self, case: Case) -> None:
        self._case, self._places, end = case, [], 0
        for buffer in case.buffers:
            size = buffer.size * dtypes.named(buffer.dtype).itemsize
            self._places.append(slice(end, end + size))
            end += size + -size % _BUFFER_ALIGNMENT
        self.initial = np.zeros(end, np.uint8)
        for place, buffer in zip(self._places, case.buffers, strict=True):
            self.initial[place] = buffer.contents().view(np.uint8)

    def buffers(self, image: np.ndarray) -> list[np.ndarray]:
        return [
            image[place].view(dtypes.with_gaps(dtypes.named(buffer.dtype)))
            for place, buffer in zip(self._places, self._case.buffers, strict=True)
        ]

    def arguments(self, on_device: Any) -> list[Any]:
        return [
            self._array(argument, on_device) if isinstance(argument, View) else argument.typed()
            for argument in self._case.arguments
        ]

    def _array(self, view: View, on_device: Any) -> Any:
        dtype = dtypes.named(self._case.buffers[view.buffer].dtype)
        strides = [stride * dtype.itemsize for stride in view.strides]
        start = self._places[view.buffer].start + view.offset * dtype.itemsize
        memory = on_device.gpu_data.view(start)
        return cuda.devicearray.DeviceNDArray(view.shape, strides, dtype, gpu_data=memory)


@dataclass
class Launched:
    buffers: list[np.ndarray]
    error: Exception | None


def _compiled(case: Case, variant: str) -> Any:
    """The first launch reads the variables."""
    is_level = variant.startswith("-O")
    os.environ["KJIT_OPT"] = variant[2:] if is_level else "3"
    os.environ["KJIT_DISABLE"] = "" if is_level or variant == GPU_CHOICES else variant
    os.environ["KJIT_GPU_CHOICES"] = str(int(variant == GPU_CHOICES))
    return cuda.jit_source(case.source, "kernel", namespace=_NAMESPACE)


def _transformations(kernel: Any) -> set[str]:
    """A kernel with a declared signature gives them without it."""
    found = kernel.get_transformations()
    return set().union(*found.values()) if isinstance(found, dict) else set(found)


def _described(variant: str) -> str:
    if variant.startswith("-O") or not variant:
        return f"at {variant or '-O3'}"
    if variant == GPU_CHOICES:
        return "at -O3 with KJIT_GPU_CHOICES=1"
    return f"at -O3 with KJIT_DISABLE={variant}"


class _HeapWatch:
    """The counts run on from launch to launch, so that reading them is the only wait."""

    def __init__(self) -> None:
        cuda.heap.enable_statistics()
        cuda.heap.reset_statistics()
        self._seen = 0

    def new_allocations(self, build: str) -> int:
        counts = cuda.heap.statistics()
        if counts.allocations != counts.frees or counts.live_bytes:
            raise Fault(f"unbalanced allocations {build}", str(counts))
        before, self._seen = self._seen, counts.allocations
        return counts.allocations - before


_heap_watch = functools.cache(_HeapWatch)


def _launch(kernel: Any, case: Case, image: _Image, build: str) -> Launched:
    on_device, error = cuda.to_device(image.initial), None
    arguments = image.arguments(on_device)
    try:
        kernel[case.grid, case.block](*arguments)
        cuda.synchronize()
    except Exception as raised:
        if type(raised).__module__ != "builtins":
            raise Fault(f"{type(raised).__name__} {build}", str(raised)) from None
        error = raised.with_traceback(None)
    return Launched(image.buffers(on_device.copy_to_host()), error)


def _differs(got: np.ndarray, wanted: np.ndarray, bits: bool) -> np.ndarray:
    if got.dtype.kind == "c":
        return _differs(got.real, wanted.real, bits) | _differs(got.imag, wanted.imag, bits)
    if not dtypes.is_inexact(got.dtype):
        return got != wanted
    got, wanted = (x.astype(dtypes.at_least_single(x.dtype), copy=False) for x in (got, wanted))
    differs = (got != wanted) | bits & (np.signbit(got) != np.signbit(wanted))
    # Hardware and LLVM choose a NaN's sign and payload.
    return differs & ~(np.isnan(got) & np.isnan(wanted))


def _compare(
    what: str, got: list[np.ndarray], wanted: list[np.ndarray], bits: bool, known: Any = None
) -> None:
    for number, pair in enumerate(zip(got, wanted, strict=True)):
        if known is None and np.array_equal(*(buffer.view(np.uint8) for buffer in pair)):
            continue
        for name, column in columns(pair[0]).items():
            where = slice(None)
            if known is not None:
                where = np.unravel_index(known[number, name], column.shape)
            has, should = column[where].ravel(), columns(pair[1])[name][where].ravel()
            if len(at := np.flatnonzero(_differs(has, should, bits))):
                some = at[:8]
                places = some if known is None else known[number, name][some]
                raise Fault(
                    what,
                    f"{len(at)} elements of buffer {number}{name and ', field '}{name}: at "
                    f"{places.tolist()} it has {has[some].tolist()}, not {should[some].tolist()}",
                )


def _compare_with_oracle(got: list[np.ndarray], expected: oracle.Outcome) -> None:
    wanted = [*expected.buffers]
    for number, greatest in expected.greatest.items():
        is_near = (wanted[number] <= got[number]) & (got[number] <= greatest)
        wanted[number] = np.where(is_near, got[number], wanted[number])
    _compare("-O0 differs from the oracle", got, wanted, False, expected.known)


def _check_error(launched: Launched, expected: oracle.Outcome, build: str) -> None:
    if type(launched.error) not in (expected.errors.values() or [type(None)]):
        names = sorted({error.__name__ for error in expected.errors.values()})
        raise Fault(f"a wrong error {build}", f"{launched.error!r}; the oracle raised {names}")
    told = "\n".join([str(launched.error), *getattr(launched.error, "__notes__", [])])
    if expected.errors and not any(thread in told for thread in expected.errors):
        raise Fault(f"a wrong thread {build}", f"{told}; the oracle has {[*expected.errors][:8]}")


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
    launches = [(_Image(launch), expected) for launch, expected in _defined_launches(case)]
    heap, counts, at_level_0 = _heap_watch(), Counter(), []
    on_cpu, transformations = os.environ["KJIT_DEVICE"] == "cpu", set()
    for variant in dict.fromkeys(["-O0", *case.variants, *[GPU_CHOICES] * on_cpu]):
        kernel, build = _compiled(case, variant), _described(variant)
        for number, (image, expected) in enumerate(launches):
            got = _launch(kernel, case, image, build)
            allocations = heap.new_allocations(build)
            _check_error(got, expected, build)
            if variant == "-O0":
                at_level_0.append(got.buffers)
                _compare_with_oracle(got.buffers, expected)
            else:
                what = f"a result differs from -O0 {build}"
                _compare(what, got.buffers, at_level_0[number], bits=True)
            counts.update(launches=1, raised=int(bool(got.error)), allocations=allocations)
        counts.update(builds=1)
        transformations.update(_transformations(kernel))
    counts.update(TRANSFORMED + name for name in transformations)
    counts["builds ms"] = _milliseconds() - start
    return counts
