"""Ragged output in one pass: the neighbours of each point, however many there are.

Without a heap this takes two kernels, one to count and one to fill, or a guess at the longest
list. Here each thread grows an array of its own, and keeps it past the kernel's end.
"""

import numpy as np

from kjit import cuda


@cuda.jit
def find_neighbours(points, radius, handles):
    i = cuda.grid(1)
    if i >= len(points):
        return
    found, count = np.empty(4, np.int32), 0
    for j in range(len(points)):
        if j != i and np.sum((points[j] - points[i]) ** 2) < radius**2:
            if count == found.size:
                larger = np.empty(2 * count, np.int32)
                larger[:count] = found
                found = larger
            found[count] = j
            count += 1
    handles[i] = cuda.heap.keep(found[:count])


@cuda.jit
def sum_over_neighbours(values, handles, totals):
    i = cuda.grid(1)
    if i < len(totals):
        for j in cuda.heap.view(handles[i], np.int32):
            totals[i] += values[j]


def main():
    count, radius = 1000, 0.08
    random = np.random.default_rng(0)
    points, values = random.random((count, 2)), random.integers(0, 100, count)
    launch = -(-count // 128), 128

    handles, totals = np.zeros(count, np.int64), np.zeros(count, np.int64)
    find_neighbours[launch](points, radius, handles)
    sum_over_neighbours[launch](values, handles, totals)
    lists = [cuda.heap.copy(handle) for handle in handles]
    print(f"{count} lists of {min(map(len, lists))} to {max(map(len, lists))} neighbours")
    cuda.heap.release(handles)
    print(f"{cuda.heap.bytes_in_use()} bytes of the heap are still in use")

    near = ((points[:, None] - points) ** 2).sum(axis=2) < radius**2
    np.fill_diagonal(near, False)
    assert [row.tolist() for row in lists] == [np.flatnonzero(row).tolist() for row in near]
    assert (totals == near @ values).all()


if __name__ == "__main__":
    main()
