"""Indices out of range: which threads must raise, what they may say, and what they leave written.

A stray read is an error only if its value is used. So a launch first runs with such reads giving
`ABSENT`, which shows the threads that surely use none. If any is in doubt, it runs again with each
of `FILLERS` for their values. A thread that then writes different things has used one, whatever a
compiler can fold.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..dtypes import BOOL, is_inexact
from . import scalars
from .arrays import Array
from .maths import Bounds
from .records import Records
from .unspecified import Unspecified

#: Powers of two, so that products stay exact.
FILLERS = -32, 64

Report = Callable[[str, list[int]], None]


class Stray(NamedTuple):
    line: int
    message: str


class Ended(Exception):
    """The thread writes out of range, or may be using `ABSENT`."""


class _Absent:
    """Operators and loads pass it on. Anything else may be a use."""

    def _use(self, *_: Any) -> NoReturn:
        raise Ended

    __getattr__ = __bool__ = __index__ = __iter__ = __len__ = __getitem__ = __setitem__ = _use


ABSENT = _Absent()


def used(*values: Any) -> None:
    if any(value is ABSENT for value in values):
        raise Ended


class _Write(NamedTuple):
    places: list[int]
    value: bytes


@dataclass
class Trail:
    """What a thread does from its first stray index on."""

    #: Each with the number of writes before it.
    strays: list[tuple[int, Stray]] = field(default_factory=list)
    writes: list[_Write] = field(default_factory=list)
    has_read: bool = False
    #: Even a loop that has no round may use a view.
    has_view: bool = False
    #: What ended it, unless it returned.
    end: Exception | None = None

    @property
    def is_in_doubt(self) -> bool:
        return self.has_view or (self.has_read and self.end is not None)


class Trails(dict[Any, Trail]):
    """Those of one run, by thread. It is what the rewritten text knows as `_indexed`."""

    def __init__(self, filler: int | None, thread: Callable[[], Any]) -> None:
        self.filler, self._thread = filler, thread
        #: An atomic's result depends on other threads, so its operand stands for it.
        self.operand = b""

    def __call__(self, array: Any, line: int) -> Any:
        is_array = type(array) in (Array, Records, Bounds)
        return _Indexed(array, line, self) if is_array else array

    def add(self, strays: list[Stray]) -> Trail:
        trail = self.setdefault(self._thread(), Trail())
        trail.strays += [(len(trail.writes), stray) for stray in strays]
        return trail

    def watching(self, note: Report, values: np.ndarray, first: int) -> Report:
        """For the elements of `values`, whose places count from `first`."""

        def report(kind: str, offsets: list[int]) -> None:
            note(kind, places := [first + offset for offset in offsets])
            if kind != "read" and (trail := self.get(self._thread())):
                value = values.flat[offsets].tobytes() if kind == "write" else self.operand
                trail.writes.append(_Write(places, value))

        return report


def _only_reads(kind: str, _: list[int]) -> None:
    if kind != "read":
        raise Ended


def _filled(array: Array | Records, items: tuple[Any, ...], filler: int) -> Any:
    """What `items` would give if they were in range, and every element were `filler`."""
    if type(array) is Records:
        fields = {name: _filled(own, (*items, ...), filler) for name, own in array.fields.items()}
        rank = len(array.shape) - sum(type(item) is not slice for item in items)
        return Records(fields, next(iter(fields.values())).shape[:rank])
    dtype, shape, key = array.values.dtype, [*array.shape], [*items]
    for axis, item in enumerate(items):
        if isinstance(item, int | np.integer):
            shape[axis], key[axis] = 1, 0
    # An odd integer shows in more remainders.
    value = filler > 0 if dtype == BOOL else filler + (filler < 0 and not is_inexact(dtype))
    values = np.full(shape, scalars.cast(value, dtype))
    return Array(values, np.zeros(shape, int), _only_reads)[*key]


class _Indexed:
    """An array that is about to be indexed on some line."""

    __slots__ = "_array", "_line", "_trails"

    def __init__(self, array: Any, line: int, trails: Trails) -> None:
        self._array, self._line, self._trails = array, line, trails

    def _strays(self, items: tuple[Any, ...]) -> list[Stray]:
        """What follows `None`, `...` or a mask is left to NumPy."""
        shape, found = self._array.shape, []
        for axis, (item, extent) in enumerate(zip(items, shape, strict=False)):
            if not isinstance(item, int | np.integer):
                if type(item) not in (slice, _Absent):
                    break
            elif not -extent <= int(item) < extent:
                text = f"index {item} is out of bounds for axis {axis} of an array of shape {shape}"
                found.append(Stray(self._line, text))
        return found

    def __getitem__(self, key: Any) -> Any:
        items, trails = key if type(key) is tuple else (key,), self._trails
        strays = self._strays(items)
        if not strays and not any(item is ABSENT for item in items):
            return self._array[key]
        trail = trails.add(strays)
        trail.has_read = True
        is_element = len(items) == len(self._array.shape) and slice not in map(type, items)
        trail.has_view |= not is_element or type(self._array) is Records
        return ABSENT if trails.filler is None else _filled(self._array, items, trails.filler)

    def _to_write(self, key: Any, value: Any) -> Any:
        items = key if type(key) is tuple else (key,)
        if strays := self._strays(items):
            self._trails.add(strays)
            raise Ended
        used(value, *items)
        return self._array

    def __setitem__(self, key: Any, value: Any) -> None:
        self._to_write(key, value)[key] = value

    def for_atomic(self, key: Any, operand: Any) -> Array:
        array = self._to_write(key, operand)
        self._trails.operand = scalars.cast(operand, array.values.dtype).tobytes()
        return array


class Verdict(NamedTuple):
    must_raise: bool
    #: Its error names one of these.
    strays: frozenset[Stray]
    #: The places that it may have written between a stray read and that value's use.
    unsure: list[int]


def verdict(*trails: Trail | None) -> Verdict:
    """Of a thread's trails with each filler, or of its only one if that is not in doubt."""
    if not all(trail and isinstance(trail.end, Ended | None) for trail in trails):
        raise Unspecified("another error after a stray read")
    one, other = trails[0], trails[-1]
    pairs = zip(one.writes, other.writes, strict=False)
    alike = [write for write, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)]
    return Verdict(
        one.writes != other.writes or any(trail.end for trail in trails),
        frozenset(stray for trail in trails for at, stray in trail.strays if at <= len(alike)),
        [place for write in alike for place in write.places],
    )
