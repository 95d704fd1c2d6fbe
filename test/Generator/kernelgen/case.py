"""One kernel with its launch and its arguments, and the file that reproduces it."""

import ast
import dataclasses
import math
import pprint
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

#: From this many, a launch may merge threads.
MANY_THREADS = 1 << 20
#: Where 32-bit and 64-bit arithmetic part ways.
EDGES = [2**bits + step for bits in (7, 8, 16, 30, 31, 32, 62) for step in (-1, 0)] + [2**63 - 1]
_LAUNCH = "\n\nLAUNCH = "


class Buffer(NamedTuple):
    """`style` is "zero", "small", "rough" (any bits, or inexact floats) or "edges"."""

    dtype: str
    size: int
    style: str
    seed: int

    def contents(self) -> np.ndarray:
        dtype, rng = np.dtype(self.dtype), np.random.default_rng(self.seed)
        if self.style == "zero":
            return np.zeros(self.size, dtype)
        small = rng.integers(0 if dtype.kind == "u" else -40, 41, self.size)
        if dtype.kind == "b":
            return small > 0
        if dtype.kind == "f":
            values = small / 4
            if self.style == "rough":
                values = rng.normal(0, 10, self.size)
            edges = np.array([np.nan, np.inf, -np.inf, -0.0, 0.0, 2.0**31, -(2.0**63)], dtype)
        else:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            values = small
            if self.style == "rough":
                values = rng.integers(low, high, self.size, dtype)
            edges = [low, low + 1, high // 2, high // 2 + 1, high - 1, high]
            edges += [x for edge in EDGES for x in (edge, -1 - edge) if low <= x <= high]
            edges = np.array(edges, dtype)
        values = values.astype(dtype)
        if self.style == "edges":
            share = 0.15 if dtype.kind == "f" else 0.5
            values = np.where(rng.random(self.size) < share, rng.choice(edges, self.size), values)
        return values


class View(NamedTuple):
    """An array argument. The offset and the strides count elements."""

    buffer: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def of(self, buffer: np.ndarray) -> np.ndarray:
        size = buffer.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(self.shape, buffer.dtype, buffer, self.offset * size, strides)


class Number(NamedTuple):
    dtype: str
    value: int | float

    def typed(self) -> np.generic:
        return np.dtype(self.dtype).type(self.value)


@dataclass(frozen=True)
class Case:
    source: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    buffers: tuple[Buffer, ...]
    arguments: tuple[View | Number, ...]
    #: Along each axis, ranges that hold every thread that does anything.
    active: tuple[tuple[tuple[int, int, int], ...], ...]
    #: `active` is only a sample, so the oracle speaks only for what those threads write.
    sampled: bool = False
    #: Each is a value of KJIT_DISABLE for one build at -O3.
    variants: tuple[str, ...] = ("",)

    @property
    def is_large(self) -> bool:
        return math.prod(self.grid + self.block) >= MANY_THREADS

    def with_other_data(self, number: int) -> "Case":
        buffers = tuple(buffer._replace(seed=buffer.seed + number) for buffer in self.buffers)
        return dataclasses.replace(self, buffers=buffers)

    def to_text(self) -> str:
        launch = dataclasses.asdict(self)
        del launch["source"]
        launch["buffers"] = [tuple(buffer) for buffer in self.buffers]
        launch["arguments"] = [tuple(argument) for argument in self.arguments]
        return f"{self.source}{_LAUNCH}{pprint.pformat(launch, sort_dicts=False)}\n"

    @staticmethod
    def from_text(text: str) -> "Case":
        source, _, literal = text.rpartition(_LAUNCH)
        launch = ast.literal_eval(literal)
        launch["buffers"] = tuple(Buffer(*buffer) for buffer in launch["buffers"])
        launch["arguments"] = tuple(
            (Number if len(argument) == 2 else View)(*argument) for argument in launch["arguments"]
        )
        return Case(source, **launch)
