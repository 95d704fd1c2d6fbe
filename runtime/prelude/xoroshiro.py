"""`cuda.random`: Blackman and Vigna's xoroshiro128+, with the constants of 2016.

Every step, casts included, is fixed by the streams that numba-cuda gives for a seed.
"""

import math

from numba import cuda, float32, float64, uint64


@cuda.jit(device=True)
def seed_state(states, index, seed):
    """One step of SplitMix64 fills both words."""
    mixed = uint64(seed) + uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> 30) * uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> 27) * uint64(0x94D049BB133111EB)
    state = states[index]
    state["s0"] = state["s1"] = mixed ^ mixed >> 31


@cuda.jit(device=True)
def step(low, high):
    both = low ^ high
    return (low << 55 | low >> 9) ^ both ^ both << 14, both << 36 | both >> 28


@cuda.jit(device=True)
def next(states, index):
    state = states[index]
    low, high = state["s0"], state["s1"]
    state["s0"], state["s1"] = step(low, high)
    return low + high


@cuda.jit(device=True)
def jump(states, index):
    """2**64 steps are the sum of those of the first 128 that a polynomial selects."""
    state = states[index]
    low, high = state["s0"], state["s1"]
    low_sum = high_sum = uint64(0)
    for coefficients in (uint64(0xBEAC0467EBA5FACB), uint64(0xD86B048B86AA9922)):
        for power in range(64):
            if coefficients >> power & 1:
                low_sum ^= low
                high_sum ^= high
            low, high = step(low, high)
    state["s0"], state["s1"] = low_sum, high_sum


@cuda.jit(device=True)
def unit_float64(word):
    return float64(uint64(word) >> 11) * 2.0**-53


@cuda.jit(device=True)
def rounded_unit(word):
    """The same as rounding `unit_float64`, which is exact. It may be 1."""
    return float32(uint64(word) >> 11) * float32(2.0**-53)


@cuda.jit(device=True)
def unit_float32(word):
    return min(rounded_unit(word), float32(1 - 2.0**-24))


@cuda.jit(device=True)
def uniform_float64(states, index):
    return unit_float64(next(states, index))


@cuda.jit(device=True)
def uniform_float32(states, index):
    return unit_float32(next(states, index))


@cuda.jit(device=True)
def box_muller(states, index, real):
    """Both precisions start from float32 samples. The least stands in for 0, which has no log."""
    first = max(rounded_unit(next(states, index)), float32(2.0**-53))
    radius = math.sqrt(real(-2) * math.log(first))
    return radius * math.cos(real(math.tau) * rounded_unit(next(states, index)))


@cuda.jit(device=True)
def normal_float32(states, index):
    return box_muller(states, index, float32)


@cuda.jit(device=True)
def normal_float64(states, index):
    return box_muller(states, index, float64)
