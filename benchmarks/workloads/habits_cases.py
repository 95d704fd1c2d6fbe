"""As cases.py, for the kernels of habits.py. Their experts run only at the full sizes."""

from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workloads import cases
from workloads.cases import Case, Workload, cover, f32, i32, noise, resident, rng

HABITS: dict[str, Workload] = {}
case = partial(cases.case, "habits", group=HABITS, twins="habits.cu")


@case(memory_bound=True)
def wave_step(full: bool) -> Case:
    rows, cols = (6000, 5000) if full else (70, 133)
    previous, u = rng.random((cols, rows)).T, rng.random((cols, rows)).T

    def reference() -> Any:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return np.pad(0.25 * around + (u - previous)[1:-1, 1:-1], 1)

    return Case(
        *cover([cols, rows], (32, 8)),
        [previous, u, 0.25, np.zeros((rows, cols), order="F")],
        [rows, cols],
        reference,
        1e-12,
        expert_launch=cover([rows, cols // 4], (128, 1)),
    )


@case(memory_bound=True)
def vegetation_index(full: bool) -> Case:
    shape = (7004, 7801) if full else (70, 133)
    infrared, red = noise(*shape), noise(*shape)
    infrared[:9, :5] = red[:9, :5] = 0

    def reference() -> Any:
        both = infrared + red
        return np.divide(infrared - red, both, out=np.full(shape, -1, f32), where=both != 0)

    return Case(
        *cover(shape, (24, 24)),
        [infrared, red, np.zeros(shape, f32)],
        [red.size],
        reference,
        expert_launch=cover([red.size // 4], (256,)),
    )


@case(memory_bound=True)
def standardise(full: bool) -> Case:
    rows, cols = (100_000, 600) if full else (133, 70)
    samples, mean, spread = noise(rows, cols), noise(cols), 1 + noise(cols)
    return Case(
        *cover([samples.size], (512,)),
        [samples, mean, spread, np.zeros((rows, cols), f32)],
        [samples.size, cols],
        lambda: (samples - mean) / spread,
        expert_launch=cover([samples.size // 4], (256,)),
    )


@case(memory_bound=True)
def move_particles(full: bool) -> Case:
    n = 20_000_000 if full else 1001
    velocity, position = noise(n, 3), noise(n, 3)
    return Case(
        *cover([n, 3], (64, 4)),
        [velocity, f32(0.125), position.copy()],
        [position.size],
        lambda: position + velocity / 8,
        updated=(2,),
        expert_launch=cover([position.size // 4], (256,)),
    )


@case()
def add_product(full: bool) -> Case:
    m, k, n = (1500, 1100, 1300) if full else (70, 41, 133)
    a, b, start = rng.random((m, k)), rng.random((k, n)), rng.random((m, n))
    return Case(
        *cover([m, n], (32, 32)),
        [a, b, start.copy()],
        [m, k, n],
        lambda: start + a @ b,
        1e-12,
        updated=(2,),
        expert_launch=(cover([n, m], (64, 64))[0], (16, 16)),
    )


@case()
def dense_layer(full: bool) -> Case:
    samples, depth, units = (4010, 784, 1000) if full else (133, 41, 70)
    inputs, weights, bias = noise(samples, depth), noise(units, depth) - f32(0.5), noise(units)
    return Case(
        *cover([samples, units], (16, 16)),
        [inputs, weights, bias, np.zeros((samples, units), f32)],
        [samples, depth, units],
        lambda: np.maximum(inputs @ weights.T + bias, 0),
        expert_launch=(cover([units, samples], (128, 128))[0], (16, 16)),
    )


@case()
def similarities(full: bool) -> Case:
    n, depth = (6004, 96) if full else (133, 21)
    vectors = noise(n, depth) - f32(0.25)

    def reference() -> Any:
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return units @ units.T

    return Case(
        *cover([n, n], (16, 16)),
        [vectors, np.zeros((n, n), f32)],
        [n, depth],
        reference,
        expert_launch=(cover([n, n], (128, 128))[0], (16, 16)),
    )


@case()
def filter_raster(full: bool) -> Case:
    raster, weights = noise(*((8192, 8192) if full else (70, 133))), rng.random((7, 7))
    return Case(
        *cover(raster.shape, (22, 22)),
        [raster, weights, np.zeros(raster.shape, f32)],
        list(raster.shape),
        lambda: np.pad((sliding_window_view(raster, (7, 7)) * weights).sum(axis=(2, 3)), 3),
        expert_launch=(cover(raster.shape[::-1], (64, 32))[0], (64, 2)),
    )


@case(memory_bound=True)
def running_totals(full: bool) -> Case:
    rows, cols = (200_000, 365) if full else (301, 133)
    daily = noise(rows, cols)
    return Case(
        *cover([rows], (256,)),
        [daily, np.zeros((rows, cols), f32)],
        [cols],
        lambda: daily.cumsum(axis=1),
        expert_launch=cover([32 * rows], (128,)),
    )


@case(memory_bound=True)
def row_softmax(full: bool) -> Case:
    rows, cols = (70_000, 1000) if full else (301, 133)
    scores = 10 * noise(rows, cols)

    def reference() -> Any:
        powers = np.exp(scores.astype(float))
        return powers / powers.sum(axis=1, keepdims=True)

    return Case(
        *cover([rows], (64,)),
        [scores, np.zeros((rows, cols), f32)],
        [cols],
        reference,
        expert_launch=cover([32 * rows], (128,)),
    )


@case(memory_bound=True)
def bounding_box(full: bool) -> Case:
    n = 12_000_000 if full else 3001
    points = rng.standard_normal((n, 3), f32)
    return Case(
        *cover([n], (128,)),
        [points, np.array([[np.inf] * 3, [-np.inf] * 3], f32)],
        [n],
        lambda: np.array([points.min(axis=0), points.max(axis=0)]),
        0,
        updated=(1,),
        expert_launch=resident(full),
    )


@case(memory_bound=True)
def count_changes(full: bool) -> Case:
    shape = (5000, 7000) if full else (70, 133)
    before, after = noise(*shape), noise(*shape)
    return Case(
        *cover(shape, (16, 16)),
        [before, after, 0.5, np.zeros(1, np.int64)],
        [before.size],
        lambda: np.array([np.count_nonzero(abs(after - before) > 0.5)]),
        0,
        expert_launch=resident(full),
    )


@case(memory_bound=True)
def bin_samples(full: bool) -> Case:
    samples = rng.standard_normal(40_000_000 if full else 5001, f32)

    def reference() -> Any:
        places = np.floor((samples.astype(float) + 3) / (6.5 / 150)).astype(int)
        return np.bincount(places[(places >= 0) & (places < 150)], minlength=150)

    return Case(
        (2048 if full else 5,),
        (128,),
        [samples, -3.0, 3.5, np.zeros(150, i32)],
        [samples.size, 150],
        reference,
        0,
        expert_launch=resident(full),
    )


@case(memory_bound=True)
def cluster_sums(full: bool) -> Case:
    n = 5_000_000 if full else 3001
    # With small whole numbers, every order of the sums gives the same.
    points, labels = rng.integers(0, 16, (n, 8), np.uint8).astype(f32), rng.integers(0, 16, n, i32)
    return Case(
        *cover([n], (256,)),
        [points, labels, np.zeros(16, i32), np.zeros((16, 8), f32)],
        [n],
        lambda: np.eye(16)[labels].T @ points,
        0,
        updated=(2, 3),
        expert_launch=resident(full),
    )
