"""Sorting and searching in vectors. NaN comes after every number, and nothing here raises."""

import math

from numba import cuda, float64

# Up to this length, a sort compares at places that depend on the length alone. With a constant
# length it then unrolls, and the vector can stay in registers.
LONGEST_NETWORK = 16


@cuda.jit(device=True)
def precedes(x, y):
    return (x < y) | ((y != y) & (x == x))


@cuda.jit(device=True)
def comes_before(x, y, keys):
    """With `keys`, these are indices into it, and break its ties: so the order is stable."""
    if keys is None:
        return precedes(x, y)
    return precedes(keys[x], keys[y]) | ((x < y) & (not precedes(keys[y], keys[x])))


@cuda.jit(device=True)
def network_sort(a, keys):
    for end in range(1, len(a)):
        for i in range(end, 0, -1):
            low, high = a[i - 1], a[i]
            swaps = comes_before(high, low, keys)
            a[i - 1] = high if swaps else low
            a[i] = low if swaps else high


@cuda.jit(device=True)
def heap_sort(a, keys):
    """The heap is `a[:end]`, and is in order from `start` on."""
    start, end = len(a) // 2, len(a)
    while end > 1:
        if start > 0:
            start -= 1
            item = a[start]
        else:
            end -= 1
            item = a[end]
            a[end] = a[0]
        hole = start
        while (child := 2 * hole + 1) < end:
            if child + 1 < end and comes_before(a[child], a[child + 1], keys):
                child += 1
            if not comes_before(item, a[child], keys):
                break
            a[hole] = a[child]
            hole = child
        a[hole] = item


@cuda.jit(device=True)
def sort(a, keys):
    if len(a) <= LONGEST_NETWORK:
        network_sort(a, keys)
    else:
        heap_sort(a, keys)


@cuda.jit(device=True)
def search(a, x, after_equals):
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) >> 1
        if not precedes(x, a[middle]) if after_equals else precedes(a[middle], x):
            low = middle + 1
        else:
            high = middle
    return low


@cuda.jit(device=True)
def drop_repeats(a):
    """Moves the distinct elements of a sorted vector to its front, and counts them."""
    count = min(len(a), 1)
    for i in range(1, len(a)):
        if precedes(a[count - 1], a[i]):
            a[count] = a[i]
            count += 1
    return count


@cuda.jit(device=True)
def count_numbers(a):
    count = 0
    for x in a:
        count += x == x
    return count


@cuda.jit(device=True)
def median(a, skips_nan):
    """Of a sorted vector."""
    count = count_numbers(a) if skips_nan else len(a)
    if count == 0 or math.isnan(a[count - 1]):
        return math.nan
    upper = float64(a[count >> 1])
    return upper if count & 1 else (float64(a[(count >> 1) - 1]) + upper) / 2


@cuda.jit(device=True)
def quantile(a, fraction, skips_nan):
    """Of a sorted vector, interpolated from the nearer neighbour."""
    count = count_numbers(a) if skips_nan else len(a)
    if count == 0 or math.isnan(a[count - 1]):
        return math.nan
    place = (count - 1) * fraction
    below = int(place)
    past = place - below
    low, high = float64(a[below]), float64(a[min(below + 1, count - 1)])
    if past == 0 or low == high:
        return low
    return low + (high - low) * past if past < 0.5 else high - (high - low) * (1 - past)
