"""Inputs, launch shapes and NumPy references for the workloads.

Each function takes `full`: True gives the size to time on a GPU, False a small, odd size
that a CPU checks in a moment.
"""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

FOLDER = Path(__file__).parent
f32, i32 = np.float32, np.int32


@dataclass
class Case:
    grid: Shape
    block: Shape
    args: list[Any]  # The last one is the output, and starts as zeros unless it is `updated`.
    sizes: list[int]  # What the twin takes after `args`.
    reference: Callable[[], Any]
    tolerance: float = 1e-5  # On `relative_error`.
    updated: tuple[int, ...] = ()  # The positions of the arrays that are read and then written.
    expert_launch: tuple[Shape, Shape] | None = None  # If the C++ has a grid and block of its own.

    @property
    def bytes_moved(self) -> int:
        """The least traffic of a launch: each array once, or twice if it is updated."""
        arrays = [*self.args, *(self.args[position] for position in self.updated)]
        return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))


@dataclass
class Workload:
    file: Path
    make: Callable[[bool], Case]
    twins: Path
    memory_bound: bool

    @property
    def allocates(self) -> bool:
        return self.file.stem == "allocating"


class ThreadGenerator(threading.local):
    """A NumPy generator for each thread, so that cases can be made side by side."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._generator = np.random.default_rng(7)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)


WORKLOADS: dict[str, Workload] = {}
rng = ThreadGenerator()


def relative_error(out: Array, reference: Array) -> float:
    """norm(out - reference) / norm(reference), in float64."""
    if out.shape != reference.shape:
        raise ValueError(f"the output has shape {out.shape}, its reference {reference.shape}")
    reference = reference.astype(float)
    return float(np.linalg.norm(out - reference) / np.linalg.norm(reference))


def case(
    module: str,
    memory_bound: bool = False,
    group: dict[str, Workload] = WORKLOADS,
    twins: str = "twins.cu",
) -> Callable[[Callable[[bool], Case]], None]:
    def register(make: Callable[[bool], Case]) -> None:
        def seeded(full: bool) -> Case:
            # A case's inputs must not depend on which cases were made before it.
            rng.restart()
            return make(full)

        file = FOLDER / f"{module}.py"
        group[make.__name__] = Workload(file, seeded, FOLDER / twins, memory_bound)

    return register


def cover(extent: Sequence[int], block: Shape) -> tuple[Shape, Shape]:
    return tuple(-(-n // b) for n, b in zip(extent, block, strict=True)), block


def resident(full: bool) -> tuple[Shape, Shape]:
    return ((1056,), (256,)) if full else ((2,), (256,))


def noise(*shape: int) -> Array:
    return np.asarray(rng.random(shape, f32))


def ragged(count: int, shortest: int, longest: int) -> Array:
    return np.concatenate([[0], np.cumsum(rng.integers(shortest, longest + 1, count))]).astype(i32)


@case("plain", memory_bound=True)
def saxpy(full: bool) -> Case:
    n = 1 << 27 if full else 1001
    x, y = noise(n), noise(n)
    return Case(*cover([n], (256,)), [f32(2.5), x, y, np.zeros(n, f32)], [n], lambda: 2.5 * x + y)


@case("plain", memory_bound=True)
def block_sum(full: bool) -> Case:
    x = noise(1 << 28 if full else 3001)
    return Case(
        *resident(full),
        [x, np.zeros(1, f32)],
        [x.size],
        lambda: x.sum(dtype=float, keepdims=True),
        1e-4,
    )


@case("plain", memory_bound=True)
def transpose(full: bool) -> Case:
    rows, cols = (8192, 16384) if full else (45, 70)
    a = noise(rows, cols)
    grid, _ = cover([cols, rows], (32, 32))
    return Case(grid, (32, 8), [a, np.zeros((cols, rows), f32)], [rows, cols], lambda: a.T)


@case("plain", memory_bound=True)
def heat3d(full: bool) -> Case:
    u = noise(*((512, 512, 512) if full else (5, 9, 37)))

    def reference() -> Any:
        out, inner = np.zeros_like(u), (slice(1, -1),) * 3
        around = sum(np.roll(u, s, axis) for axis in range(3) for s in (1, -1))
        out[inner] = (u + 0.125 * around)[inner]
        return out

    return Case(
        *cover(u.shape[::-1], (32, 4, 2)),
        [u, f32(0.125), np.zeros_like(u)],
        list(u.shape),
        reference,
    )


@case("plain")
def matmul(full: bool) -> Case:
    m, k, n = (2048, 2048, 2048) if full else (20, 40, 33)
    a, b = noise(m, k), noise(k, n)
    return Case(*cover([n, m], (32, 32)), [a, b, np.zeros((m, n), f32)], [m, k, n], lambda: a @ b)


@case("plain")
def black_scholes(full: bool) -> Case:
    n = 1 << 25 if full else 501
    spot, strike, years = rng.uniform(5, 30, n), rng.uniform(1, 60, n), rng.uniform(0.25, 10, n)

    def reference() -> Any:
        cdf = np.vectorize(lambda d: 0.5 * math.erfc(-d / math.sqrt(2)))
        spread = 0.3 * np.sqrt(years)
        d1 = (np.log(spot / strike) + (0.02 + 0.045) * years) / spread
        return spot * cdf(d1) - strike * np.exp(-0.02 * years) * cdf(d1 - spread)

    return Case(
        *cover([n], (256,)), [spot, strike, years, 0.02, 0.3, np.zeros(n)], [n], reference, 1e-12
    )


@case("plain")
def mandelbrot(full: bool) -> Case:
    n, limit = (4096, 256) if full else (37, 40)

    def reference() -> Any:
        y, x = np.mgrid[:n, :n] * (2.5 / n)
        c = (x - 2.0) + 1j * (y - 1.25)
        z, count = np.zeros_like(c), np.zeros(c.shape, i32)
        for _ in range(limit):
            live = z.real**2 + z.imag**2 <= 4
            z[live] = z[live] ** 2 + c[live]
            count += live
        return count

    return Case(
        *cover([n, n], (16, 16)),
        [2.5 / n, i32(limit), np.zeros((n, n), i32)],
        [n, n],
        reference,
        1e-2,
    )


@case("plain", memory_bound=True)
def histogram(full: bool) -> Case:
    x = rng.integers(-(1 << 20), 1 << 20, 1 << 28 if full else 3001, i32)
    return Case(
        *resident(full),
        [x, np.zeros(256, i32)],
        [x.size],
        lambda: np.bincount(x % 256, minlength=256),
        0,
    )


@case("slicing")
def convolve(full: bool) -> Case:
    n = 1 << 25 if full else 501
    x, taps = noise(n + 30), noise(31)
    return Case(
        *cover([n], (256,)),
        [x, taps, np.zeros(n, f32)],
        [taps.size, n],
        lambda: np.convolve(x, taps, "valid"),
    )


@case("slicing", memory_bound=True)
def spmv(full: bool) -> Case:
    n = 1 << 23 if full else 301
    starts = ragged(n, 0, 16)
    rows = np.repeat(np.arange(n), np.diff(starts))
    columns = ((rows + rng.integers(-512, 512, rows.size)) % n).astype(i32)
    values, x = noise(rows.size), noise(n)
    return Case(
        *cover([n], (256,)),
        [starts, columns, values, x, np.zeros(n, f32)],
        [n],
        lambda: np.bincount(rows, values * x[columns], n),
    )


@case("slicing")
def dilate(full: bool) -> Case:
    image = noise(*((4096, 8192) if full else (19, 45)))
    return Case(
        *cover(image.shape[::-1], (32, 8)),
        [image, i32(2), np.zeros_like(image)],
        list(image.shape),
        lambda: sliding_window_view(np.pad(image, 2), (5, 5)).max(axis=(2, 3)),
        0,
    )


@case("slicing")
def nbody(full: bool) -> Case:
    n = 1 << 16 if full else 61
    pos = noise(n, 4)

    def reference() -> Any:
        delta = (pos[None, :, :3] - pos[:, None, :3]).astype(float)
        pull = pos[:, 3] / ((delta**2).sum(axis=2) + 0.01) ** 1.5
        return (pull[:, :, None] * delta).sum(axis=1)

    return Case(*cover([n], (128,)), [pos, f32(0.01), np.zeros((n, 3), f32)], [n], reference, 1e-4)


@case("allocating")
def rolling_median(full: bool) -> Case:
    n = 1 << 22 if full else 701
    x = noise(n + 8)
    return Case(
        *resident(full),
        [x, np.zeros(n, f32)],
        [n],
        lambda: np.median(sliding_window_view(x, 9), axis=1),
        0,
    )


@case("allocating")
def edit_distance(full: bool) -> Case:
    n = 1 << 20 if full else 101
    starts = ragged(n, 0, 32)
    text, query = rng.integers(97, 103, starts[-1], np.uint8), rng.integers(97, 103, 16, np.uint8)

    def distance(word: Array) -> Any:
        steps = row = np.arange(word.size + 1)
        for i, letter in enumerate(query):
            row = np.concatenate([[i + 1], np.minimum(row[1:] + 1, row[:-1] + (word != letter))])
            row = np.minimum.accumulate(row - steps) + steps
        return row[-1]

    return Case(
        *resident(full),
        [text, starts, query, np.zeros(n, i32)],
        [query.size, n],
        lambda: np.array([distance(w) for w in np.split(text, starts[1:-1])]),
        0,
    )


@case("allocating")
def nearest_centre(full: bool) -> Case:
    n = 1 << 19 if full else 101
    points, centres = noise(n, 8), noise(16, 8)
    return Case(
        *resident(full),
        [points, centres, np.zeros(n, i32)],
        [n, *centres.shape],
        lambda: ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1),
        1e-2,
    )
