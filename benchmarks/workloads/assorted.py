"""Kernels of other kinds, written the way numba.cuda users write them."""

import math

from numba import cuda, float32, int32
from numba.cuda.random import xoroshiro128p_normal_float32

THREADS = 256
CAPACITIES = 1024


@cuda.jit
def prefix_sum(x, out):
    """A block scans a row, a tile at a time."""
    tile = cuda.shared.array(THREADS, int32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    carry = 0
    for start in range(0, x.shape[1], THREADS):
        i = start + t
        tile[t] = x[row, i] if i < x.shape[1] else 0
        cuda.syncthreads()
        step = 1
        while step < THREADS:
            left = tile[t - step] if t >= step else 0
            cuda.syncthreads()
            tile[t] += left
            cuda.syncthreads()
            step *= 2
        if i < x.shape[1]:
            out[row, i] = carry + tile[t]
        carry += tile[THREADS - 1]
        cuda.syncthreads()


@cuda.jit
def softmax(x, out):
    """A block takes a row."""
    partial = cuda.shared.array(THREADS, float32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    cols = x.shape[1]

    largest = float32(-math.inf)
    for j in range(t, cols, THREADS):
        largest = max(largest, x[row, j])
    partial[t] = largest
    cuda.syncthreads()
    half = THREADS // 2
    while half > 0:
        if t < half:
            partial[t] = max(partial[t], partial[t + half])
        cuda.syncthreads()
        half //= 2
    largest = partial[0]
    cuda.syncthreads()

    total = float32(0)
    for j in range(t, cols, THREADS):
        total += math.exp(x[row, j] - largest)
    partial[t] = total
    cuda.syncthreads()
    half = THREADS // 2
    while half > 0:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    total = partial[0]

    for j in range(t, cols, THREADS):
        out[row, j] = math.exp(x[row, j] - largest) / total


@cuda.jit
def asian_option(states, strike, drift, vol, steps, payoff):
    """Monte Carlo: a thread follows one path of a price that starts at 1."""
    i = cuda.grid(1)
    if i < payoff.size:
        price, total = float32(1), float32(0)
        for _ in range(steps):
            price *= math.exp(drift + vol * xoroshiro128p_normal_float32(states, i))
            total += price
        payoff[i] = max(total / float32(steps) - strike, float32(0))


@cuda.jit
def knapsack(weights, values, best):
    """A dynamic program: a block solves one problem, and its threads share the capacities."""
    table = cuda.shared.array((2, CAPACITIES), int32)
    problem, t = cuda.blockIdx.x, cuda.threadIdx.x
    items = weights.shape[1]
    for c in range(t, CAPACITIES, cuda.blockDim.x):
        table[0, c] = 0
    cuda.syncthreads()
    for item in range(items):
        weight, value = weights[problem, item], values[problem, item]
        old, new = item % 2, (item + 1) % 2
        for c in range(t, CAPACITIES, cuda.blockDim.x):
            if c >= weight:
                table[new, c] = max(table[old, c], table[old, c - weight] + value)
            else:
                table[new, c] = table[old, c]
        cuda.syncthreads()
    if t == 0:
        best[problem] = table[items % 2, CAPACITIES - 1]


@cuda.jit
def deposit(pos, charge, spacing, density):
    """Cloud in cell: a particle shares its charge among four points of a periodic grid."""
    p = cuda.grid(1)
    if p < charge.size:
        ny, nx = density.shape
        x, y = pos[p, 0] / spacing, pos[p, 1] / spacing
        i, j = int(x), int(y)
        fx, fy = x - float32(i), y - float32(j)
        gx, gy = float32(1) - fx, float32(1) - fy
        right, up = (i + 1) % nx, (j + 1) % ny
        q = charge[p]
        cuda.atomic.add(density, (j, i), q * gx * gy)
        cuda.atomic.add(density, (j, right), q * fx * gy)
        cuda.atomic.add(density, (up, i), q * gx * fy)
        cuda.atomic.add(density, (up, right), q * fx * fy)


@cuda.jit
def blur(image, weights, out):
    """A stencil that tests each neighbour against the edges."""
    x, y = cuda.grid(2)
    rows, cols = image.shape
    if y >= rows or x >= cols:
        return
    radius = weights.shape[0] // 2
    acc = float32(0)
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            r, c = y + dy, x + dx
            if 0 <= r < rows and 0 <= c < cols:
                acc += weights[dy + radius, dx + radius] * image[r, c]
    out[y, x] = acc


@cuda.jit
def momentum_step(gradient, rate, momentum, velocity, weights):
    """Two arrays are updated in place."""
    for i in range(cuda.grid(1), weights.size, cuda.gridsize(1)):
        velocity[i] = momentum * velocity[i] + gradient[i]
        weights[i] -= rate * velocity[i]


@cuda.jit
def matvec(a, x, out):
    """A thread takes a row."""
    row = cuda.grid(1)
    if row < a.shape[0]:
        acc = float32(0)
        for j in range(a.shape[1]):
            acc += a[row, j] * x[j]
        out[row] = acc
