"""As cases.py, for the kernels of assorted.py. They are a group of their own."""

from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workloads import cases
from workloads.cases import Array, Case, Workload, cover, f32, i32, noise, resident, rng

ASSORTED: dict[str, Workload] = {}
case = partial(cases.case, "assorted", group=ASSORTED, twins="assorted.cu")

GENERATOR = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)


@case()
def prefix_sum(full: bool) -> Case:
    rows, cols = (8192, 4096) if full else (3, 601)
    x = rng.integers(-100, 1000, (rows, cols), i32)
    return Case((rows,), (256,), [x, np.zeros_like(x)], [cols], lambda: x.cumsum(axis=1), 0)


@case(memory_bound=True)
def softmax(full: bool) -> Case:
    rows, cols = (16384, 4096) if full else (3, 601)
    x = 10 * noise(rows, cols)

    def reference() -> Any:
        powers = np.exp(x.astype(float))
        return powers / powers.sum(axis=1, keepdims=True)

    return Case((rows,), (256,), [x, np.zeros_like(x)], [cols], reference)


@case()
def asian_option(full: bool) -> Case:
    n, steps = (1 << 21, 64) if full else (301, 9)
    words = rng.integers(1, 1 << 64, (n, 2), np.uint64)
    strike, drift, vol = f32(0.95), f32(0.001), f32(0.03)

    def reference() -> Any:
        low, high = words.T.copy()

        def uniform() -> Array:
            word, both = low + high, low ^ high
            low[:] = (low << 55 | low >> 9) ^ both ^ both << 14
            high[:] = both << 36 | both >> 28
            return np.asarray((word >> 11) * 2.0**-53)

        normals = [
            np.sqrt(-2 * np.log(uniform())) * np.cos(2 * np.pi * uniform()) for _ in range(steps)
        ]
        prices = np.exp(drift + vol * np.array(normals)).cumprod(axis=0)
        return np.maximum(prices.mean(axis=0) - strike, 0)

    states = words.view(GENERATOR)[:, 0].copy()
    return Case(
        *cover([n], (256,)),
        [states, strike, drift, vol, i32(steps), np.zeros(n, f32)],
        [n],
        reference,
        1e-4,
        updated=(0,),
    )


@case()
def knapsack(full: bool) -> Case:
    shape = (8192, 100) if full else (3, 21)
    weights, values = rng.integers(1, 200, shape, i32), rng.integers(1, 1000, shape, i32)

    def best(problem: int) -> Any:
        table = np.zeros(1024, i32)
        for weight, value in zip(weights[problem], values[problem], strict=True):
            table[weight:] = np.maximum(table[weight:], table[:-weight] + value)
        return table[-1]

    return Case(
        shape[:1],
        (256,),
        [weights, values, np.zeros(shape[0], i32)],
        [shape[1]],
        lambda: np.array([best(problem) for problem in range(shape[0])]),
        0,
    )


@case()
def deposit(full: bool) -> Case:
    n, ny, nx = (1 << 24, 1000, 1000) if full else (701, 7, 9)
    # In sixteenths of a cell, and with whole charges, every order of the sums gives the same.
    cells = (noise(n, 2) * f32(16) * np.array([nx, ny], f32)).astype(i32) % [16 * nx, 16 * ny] / 16
    charge = rng.integers(1, 4, n, i32).astype(f32)

    def reference() -> Any:
        density, (i, j), (fx, fy) = np.zeros((ny, nx)), cells.astype(int).T, cells.T % 1
        for dj, wy in enumerate([1 - fy, fy]):
            for di, wx in enumerate([1 - fx, fx]):
                np.add.at(density, ((j + dj) % ny, (i + di) % nx), charge * wx * wy)
        return density

    return Case(
        *cover([n], (256,)),
        [(cells * 0.75).astype(f32), charge, f32(0.75), np.zeros((ny, nx), f32)],
        [n, ny, nx],
        reference,
        0,
    )


@case()
def blur(full: bool) -> Case:
    image, weights = noise(*((4096, 8192) if full else (19, 45))), noise(5, 5)
    return Case(
        *cover(image.shape[::-1], (32, 8)),
        [image, weights, np.zeros_like(image)],
        [*image.shape, 5],
        lambda: (sliding_window_view(np.pad(image, 2), (5, 5)) * weights).sum(axis=(2, 3)),
    )


@case(memory_bound=True)
def momentum_step(full: bool) -> Case:
    n = 1 << 26 if full else 3001
    gradient, velocity, weights = noise(n), noise(n), noise(n)
    return Case(
        *resident(full),
        [gradient, f32(0.125), f32(0.875), velocity.copy(), weights.copy()],
        [n],
        lambda: weights - 0.125 * (0.875 * velocity + gradient),
        updated=(3, 4),
    )


@case(memory_bound=True)
def matvec(full: bool) -> Case:
    rows, cols = (1 << 17, 1000) if full else (301, 45)
    a, x = noise(rows, cols), noise(cols)
    return Case(*cover([rows], (256,)), [a, x, np.zeros(rows, f32)], [rows, cols], lambda: a @ x)
