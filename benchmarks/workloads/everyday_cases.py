"""As cases.py, for the kernels of everyday.py. Their experts run only at the full sizes."""

from functools import partial
from typing import Any

import numpy as np

from workloads import cases
from workloads.cases import Case, Workload, cover, f32, i32, noise, resident, rng

EVERYDAY: dict[str, Workload] = {}
case = partial(cases.case, "everyday", group=EVERYDAY, twins="everyday.cu")


def image_shape(full: bool) -> tuple[int, int]:
    return (8192, 8192) if full else (70, 133)


def table_shape(full: bool) -> tuple[int, int]:
    return (1 << 18, 512) if full else (301, 133)


def length(full: bool) -> int:
    return 1 << 25 if full else 5001


@case(memory_bound=True)
def add_matrices(full: bool) -> Case:
    a, b = noise(*image_shape(full)), noise(*image_shape(full))
    return Case(
        *cover(a.shape, (16, 16)),
        [a, b, np.zeros(a.shape, f32)],
        [],
        lambda: a + b,
        0,
        expert_launch=cover([a.size // 4], (256,)),
    )


@case(memory_bound=True)
def heat_step(full: bool) -> Case:
    u = noise(*image_shape(full))
    return Case(
        *cover(u.shape, (32, 32)),
        [u, np.zeros(u.shape, f32)],
        [len(u)],
        lambda: np.pad((u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4, 1),
        expert_launch=((len(u) // 128, len(u) // 4), (128,)),
    )


@case(memory_bound=True)
def diffuse_volume(full: bool) -> Case:
    u = noise(*((384, 384, 384) if full else (11, 19, 37)))

    def reference() -> Any:
        around = np.sum([np.roll(u, step, axis) for axis in range(3) for step in (1, -1)], axis=0)
        return np.pad(around[1:-1, 1:-1, 1:-1] / 6, 1)

    return Case(
        *cover(u.shape, (8, 8, 8)),
        [u, np.zeros(u.shape, f32)],
        [len(u)],
        reference,
        expert_launch=((len(u) // 64, len(u) // 4, len(u) // 4), (64, 4)),
    )


@case(memory_bound=True)
def scale_strided(full: bool) -> Case:
    a = noise(*image_shape(full))
    return Case(
        (32, 32) if full else (2, 3),
        (32, 8),
        [a, np.zeros(a.shape, f32)],
        [],
        lambda: a * 2,
        0,
        expert_launch=cover([a.size // 4], (256,)),
    )


@case(memory_bound=True)
def to_grey(full: bool) -> Case:
    image = rng.integers(0, 256, (*image_shape(full), 3), np.uint8)
    out = np.zeros(image_shape(full), np.uint8)
    return Case(
        *cover(out.shape, (16, 16)),
        [image, out],
        [],
        lambda: image @ np.array([77, 150, 29]) >> 8,
        0,
        expert_launch=cover([out.size // 4], (256,)),
    )


@case()
def multiply(full: bool) -> Case:
    m, k, n = (2048, 2048, 2048) if full else (70, 41, 133)
    a, b = noise(m, k), noise(k, n)
    return Case(
        *cover([m, n], (16, 16)),
        [a, b, np.zeros((m, n), f32)],
        [n],
        lambda: a @ b,
        expert_launch=cover([n // 4, m // 4], (16, 16)),
    )


@case()
def distances(full: bool) -> Case:
    n, depth = (8192, 64) if full else (133, 21)
    points = noise(n, depth)
    return Case(
        *cover([n, n], (16, 16)),
        [points, np.zeros((n, n), f32)],
        [n],
        lambda: np.linalg.norm(points[:, None] - points, axis=2),
        expert_launch=cover([n // 4, n // 4], (16, 16)),
    )


@case(memory_bound=True)
def row_sums(full: bool) -> Case:
    rows, cols = table_shape(full)
    a = noise(rows, cols)
    return Case(*cover([rows], (128,)), [a, np.zeros(rows, f32)], [cols], lambda: a.sum(axis=1))


@case(memory_bound=True)
def normalise_rows(full: bool) -> Case:
    a = noise(*table_shape(full))
    return Case(
        *cover([len(a)], (128,)),
        [a, np.zeros(a.shape, f32)],
        [],
        lambda: a / a.max(axis=1, keepdims=True),
        expert_launch=cover([32 * len(a)], (128,)),
    )


@case(memory_bound=True)
def largest(full: bool) -> Case:
    x = noise(length(full))
    return Case(
        *cover([x.size], (256,)),
        [x, np.zeros(1, f32)],
        [x.size],
        lambda: x.max(keepdims=True),
        0,
        expert_launch=resident(full),
    )


@case(memory_bound=True)
def count_values(full: bool) -> Case:
    x = rng.integers(0, 256, length(full), np.uint8)
    return Case(
        *cover([x.size], (256,)),
        [x, np.zeros(256, i32)],
        [x.size],
        lambda: np.bincount(x, minlength=256),
        0,
        expert_launch=resident(full),
    )


@case(memory_bound=True)
def total(full: bool) -> Case:
    # These have 24 bits each, so that every order of the sum gives the same.
    x = noise(length(full)).astype(float)
    return Case(
        *cover([x.size], (256,)),
        [x, np.zeros(1)],
        [x.size],
        lambda: x.sum(keepdims=True),
        0,
        expert_launch=resident(full),
    )
