"""Functions of whole numbers. Those that count give -1 where int64 is too small."""

import math

from numba import cuda, int64, uint64

LARGEST = 2**63 - 1


@cuda.jit(device=True)
def gcd(a, b):
    """Of two uint64."""
    while b != 0:
        a, b = b, a % b
    return a


@cuda.jit(device=True)
def lcm(a, b):
    return a // gcd(a, b) * b


@cuda.jit(device=True)
def isqrt(n):
    """Of a uint64, whose root as a float may be off by one."""
    root = min(int64(math.sqrt(n)), 0xFFFFFFFF)
    root -= uint64(root) * uint64(root) > n
    return root + (n - uint64(root) * uint64(root) > 2 * root)


@cuda.jit(device=True)
def perm(n, k):
    if k > n:
        return 0
    count = 1
    for factor in range(n, n - k, -1):
        if count > LARGEST // factor:
            return -1
        count *= factor
    return count


@cuda.jit(device=True)
def comb(n, k):
    if k > n:
        return 0
    count = 1
    for taken in range(min(k, n - k)):
        # Dividing first keeps each step within the result.
        common = int64(gcd(uint64(count), uint64(taken + 1)))
        count //= common
        factor = (n - taken) // ((taken + 1) // common)
        if count > LARGEST // factor:
            return -1
        count *= factor
    return count
