"""Kernels of the kinds in everyday.py, with the habits of published packages and odd sizes."""

import math

from numba import cuda, float32


@cuda.jit
def wave_step(previous, u, courant, out):
    """The axes suit C order, but the fields come from Fortran."""
    x, y = cuda.grid(2)
    rows, cols = u.shape
    if y < 1 or y >= rows - 1 or x < 1 or x >= cols - 1:
        return
    around = u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1]
    out[y, x] = 2 * u[y, x] - previous[y, x] + courant * (around - 4 * u[y, x])


@cuda.jit("void(float32[:, :], float32[:, :], float32[:, :])")
def vegetation_index(infrared, red, out):
    row, col = cuda.grid(2)
    if row >= out.shape[0]:
        return
    if col >= out.shape[1]:
        return
    both = infrared[row, col] + red[row, col]
    if both == 0:
        out[row, col] = -1
    else:
        out[row, col] = (infrared[row, col] - red[row, col]) / both


@cuda.jit
def standardise(samples, mean, spread, out):
    index = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    rows, cols = samples.shape
    if index >= rows * cols:
        return
    i = index % rows
    j = index // rows
    out[i, j] = (samples[i, j] - mean[j]) / spread[j]


@cuda.jit
def move_particles(velocity, dt, position):
    particle, axis = cuda.grid(2)
    if particle < position.shape[0] and axis < position.shape[1]:
        position[particle, axis] += velocity[particle, axis] * dt


@cuda.jit
def add_product(a, b, out):
    i, j = cuda.grid(2)
    if i >= out.shape[0] or j >= out.shape[1]:
        return
    for k in range(a.shape[1]):
        out[i, j] += a[i, k] * b[k, j]


@cuda.jit("void(float32[:, :], float32[:, :], float32[:], float32[:, :])")
def dense_layer(inputs, weights, bias, out):
    sample = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    unit = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    if sample < inputs.shape[0] and unit < weights.shape[0]:
        total = float32(0)
        for k in range(inputs.shape[1]):
            total += inputs[sample, k] * weights[unit, k]
        out[sample, unit] = max(total + bias[unit], 0)


@cuda.jit(device=True)
def cosine(u, v):
    uv = uu = vv = float32(0)
    for k in range(len(u)):
        uv += u[k] * v[k]
        uu += u[k] * u[k]
        vv += v[k] * v[k]
    return uv / math.sqrt(uu * vv)


@cuda.jit
def similarities(vectors, out):
    i, j = cuda.grid(2)
    if j >= vectors.shape[0] or i > j:
        return
    value = cosine(vectors[i], vectors[j])
    out[i, j] = value
    out[j, i] = value


@cuda.jit
def filter_raster(raster, weights, out):
    row, col = cuda.grid(2)
    height, width = raster.shape
    above, left = weights.shape[0] // 2, weights.shape[1] // 2
    if not (above <= row < height - above and left <= col < width - left):
        return
    total = 0
    for a in range(weights.shape[0]):
        for b in range(weights.shape[1]):
            y, x = row - above + a, col - left + b
            if 0 <= y < height and 0 <= x < width:
                total += weights[a, b] * raster[y, x]
    out[row, col] = total


@cuda.jit
def running_totals(daily, out):
    station = cuda.grid(1)
    if station >= daily.shape[0]:
        return
    series, totals = daily[station], out[station]
    totals[0] = series[0]
    for day in range(1, series.size):
        totals[day] = totals[day - 1] + series[day]


@cuda.jit
def row_softmax(scores, out):
    i = cuda.grid(1)
    rows, cols = scores.shape
    if i < rows:
        top = -math.inf
        for j in range(cols):
            if scores[i, j] > top:
                top = scores[i, j]
        total = 0.0
        for j in range(cols):
            out[i, j] = math.exp(scores[i, j] - top)
            total += out[i, j]
        for j in range(cols):
            out[i, j] /= total


@cuda.jit
def bounding_box(points, box):
    i = cuda.grid(1)
    if i >= points.shape[0]:
        return
    for axis in range(3):
        cuda.atomic.min(box, (0, axis), points[i, axis])
        cuda.atomic.max(box, (1, axis), points[i, axis])


@cuda.jit
def count_changes(before, after, threshold, count):
    i, j = cuda.grid(2)
    if i < before.shape[0] and j < before.shape[1]:
        if abs(after[i, j] - before[i, j]) > threshold:
            cuda.atomic.add(count, 0, 1)


@cuda.jit
def bin_samples(samples, low, high, counts):
    width = (high - low) / counts.shape[0]
    for i in range(cuda.grid(1), samples.shape[0], cuda.gridsize(1)):
        place = math.floor((samples[i] - low) / width)
        if 0 <= place < counts.shape[0]:
            cuda.atomic.add(counts, int(place), 1)


@cuda.jit
def cluster_sums(points, labels, members, sums):
    i = cuda.grid(1)
    if i < points.shape[0]:
        cluster = labels[i]
        cuda.atomic.add(members, cluster, 1)
        for feature in range(points.shape[1]):
            cuda.atomic.add(sums, (cluster, feature), points[i, feature])
