"""Kernels that need no check of an index, each with a launch that only just fits."""

import numpy as np

from kjit import cuda, float32

IDIOMS = {}


def idiom(launch, *arguments):
    """A tuple is the shape of an array. The last array can be no shorter."""

    def note(function):
        IDIOMS[function.__name__] = function, launch, arguments

    return note


def made(argument):
    return np.zeros(argument, np.float32) if isinstance(argument, tuple) else argument


@idiom((4, 64), (256,))
def no_guard(out):
    out[cuda.grid(1)] = 1


@idiom((4, 64), 200, (200,))
def guard_by_number(n, out):
    i = cuda.grid(1)
    if i >= n:
        return
    out[i] = 1


@idiom((2, 32), (200,), (200,))
def grid_stride(out, x):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = x[i]


@idiom((2, 32), 200, (200,))
def while_counter(n, out):
    i = cuda.grid(1)
    while i < n:
        out[i] = 1
        i += cuda.gridsize(1)


@idiom((4, 64), (10, 20), (200,))
def flat_index(out, x):
    i = cuda.grid(1)
    if i < out.size:
        row, column = divmod(i, out.shape[1])
        out[row, column] = x[i]


@idiom((1, 32), 10, 20, (200,))
def narrow_index(rows, columns, out):
    row = np.uint32(cuda.grid(1))
    if row < rows:
        for column in range(columns):
            out[np.int32(row * columns + column)] = 1


@idiom((1, 128), (100,), (100,))
def triangle(out, x):
    i = cuda.grid(1)
    if i < out.size:
        for j in range(i + 1):
            out[i] += x[j] * x[i - j]


@idiom((1, 128), (100,), (100,))
def periodic(out, x):
    i, n = cuda.grid(1), out.size
    if i < n:
        out[i] = x[(i - 1) % n] + x[(i + 1) % n]


@idiom((1, 128), (100,), (100,))
def clamped(out, x):
    i, n = cuda.grid(1), out.size
    if i < n:
        out[i] = x[max(i - 1, 0)] + x[i + 1 if i + 1 < n else i]


@idiom((1, 128), (100,), (100,))
def from_the_end(out, x):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[-i] + x[-1 - i]


@idiom((1, 128), (100,), (100,), 3, (7,))
def window_by_radius(out, x, radius, weights):
    i = cuda.grid(1)
    if i < out.size:
        for d in range(-radius, radius + 1):
            if 0 <= i + d < x.size:
                out[i] += x[i + d] * weights[d + radius]


@idiom((1, 32), (100,), (108,))
def window_by_slice(out, x):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        window = x[i : i + 9]
        for k in range(9):
            out[i] += window[k]


@idiom((1, 32), 10, (59,))
def running_offset(n, out):
    at = cuda.threadIdx.x
    for _ in range(n):
        out[at] = 1
        at += 3


@idiom((1, 128), (100,), (100,))
def distance(out, x):
    i = cuda.grid(1)
    if i < out.size:
        for j in range(out.size):
            out[i] += x[abs(i - j)]


@idiom((1, 128), (100,), (200,))
def shifted_pairs(out, x):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i << 1] + x[(i << 1) + 1] + x[i >> 1]


@idiom((1, 128), (100,), (200,))
def pairs_by_or(out, x):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[2 * i | 1]


@idiom((2, 64), (128,), (132,))
def halo(out, x):
    tile = cuda.shared.array(68, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    tile[t] = x[i]
    if t < 4:
        tile[t + cuda.blockDim.x] = x[i + cuda.blockDim.x]
    cuda.syncthreads()
    out[i] = tile[t] + tile[t + 4]


@idiom((2, 64), (2,), (128,))
def tree_sum(out, x):
    part = cuda.shared.array(64, float32)
    t = cuda.threadIdx.x
    part[t] = x[cuda.grid(1)]
    s = cuda.blockDim.x // 2
    while s > 0:
        cuda.syncthreads()
        if t < s:
            part[t] += part[t + s]
        s //= 2
    if t == 0:
        out[cuda.blockIdx.x] = part[0]


@idiom((2, 64, 0, 256), (128,))
def tree_sum_in_dynamic_memory(x):
    part = cuda.shared.array(0, float32)
    t = cuda.threadIdx.x
    part[t] = x[cuda.grid(1)]
    s = cuda.blockDim.x >> 1
    while s:
        cuda.syncthreads()
        if t < s:
            part[t] += part[t + s]
        s >>= 1
    x[cuda.grid(1)] = part[0]


@idiom((2, 64), (128,))
def scan(x):
    part = cuda.shared.array(64, float32)
    t = cuda.threadIdx.x
    part[t] = x[cuda.grid(1)]
    step = 1
    while step < cuda.blockDim.x:
        cuda.syncthreads()
        earlier = part[t - step] if t >= step else float32(0)
        cuda.syncthreads()
        part[t] += earlier
        step *= 2
    x[cuda.grid(1)] = part[t]


@idiom((1, 128), (4, 32))
def lanes(out):
    out[cuda.threadIdx.x // 32, cuda.laneid] = 1


@idiom((1, 32), np.full(32, 255, np.uint8), (256,))
def table_of_bytes(text, counts):
    cuda.atomic.add(counts, text[cuda.grid(1)], 1)


@idiom((1, 32), np.ones(32, np.float32), 100, (100,))
def binary_search(keys, n, edges):
    i = cuda.grid(1)
    low, high = 0, n
    while low < high:
        middle = (low + high) // 2
        if edges[middle] < keys[i]:
            low = middle + 1
        else:
            high = middle
    keys[i] = low


@idiom((1, 32), np.ones(32, np.float32), 100, (100,))
def binary_search_with_both_ends(keys, n, edges):
    i = cuda.grid(1)
    low, high = 0, n - 1
    while low <= high:
        middle = (low + high) // 2
        if edges[middle] == keys[i]:
            break
        if edges[middle] < keys[i]:
            low = middle + 1
        else:
            high = middle - 1
    keys[i] = low


@idiom((1, 32), 100, (32, 100))
def insertion_sort(n, rows):
    row = rows[cuda.grid(1)]
    for i in range(1, n):
        key = row[i]
        j = i - 1
        while j >= 0 and row[j] > key:
            row[j + 1] = row[j]
            j -= 1
        row[j + 1] = key


@idiom((1, 32), 100, (32, 100))
def selection_sort(n, rows):
    row = rows[cuda.grid(1)]
    for i in range(n):
        least = i
        for j in range(i + 1, n):
            if row[j] < row[least]:
                least = j
        row[i], row[least] = row[least], row[i]


@idiom((1, 32), 100, (32, 100))
def two_ends(n, rows):
    row = rows[cuda.grid(1)]
    left, right = 0, n - 1
    while left < right:
        row[left], row[right] = row[right], row[left]
        left += 1
        right -= 1


@idiom((1, 32), (32, 100), (2, 32, 100))
def swapped_rows(x, rows):
    i = cuda.grid(1)
    previous, current = rows[0, i], rows[1, i]
    for step in range(x.shape[1]):
        for j in range(1, x.shape[1]):
            current[j] = previous[j - 1] + x[i, step]
        previous, current = current, previous
    x[i, 0] = previous[-1]


@idiom((1, 32), -np.arange(320.0).reshape(32, 10), (10,))
def nearest(distances, counts):
    i, best = cuda.grid(1), 0
    for c in range(distances.shape[1]):
        if distances[i, c] < distances[i, best]:
            best = c
    counts[best] = 1


@idiom(((2, 2), (16, 16)), (32, 32), (32, 48), (48, 32))
def tiled_product(out, a, b):
    left, right = cuda.shared.array((16, 16), float32), cuda.shared.array((16, 16), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for tile in range((a.shape[1] + 15) // 16):
        left[ty, tx] = a[y, tile * 16 + tx]
        right[ty, tx] = b[tile * 16 + ty, x]
        cuda.syncthreads()
        for k in range(16):
            total += left[ty, k] * right[k, tx]
        cuda.syncthreads()
    out[y, x] = total
