"""The optimisations keep the results of the types and calls that the generator does not write."""

import math

import ml_dtypes
import numpy as np
import pytest

from kjit import cuda

COUNT = (1 << 20) + 37
MERGED, STRIDED = (COUNT // 256 + 2, 256), (8, 128)
FIELDS = [("flag", "u1"), ("mass", "f4"), ("at", "f2", 3)]
NUMBERS = ["float16", ml_dtypes.bfloat16, "complex64", "complex128", "timedelta64[s]"]
OTHERS = ["S3", "U2", np.dtype(FIELDS), np.dtype(FIELDS, align=True), [("x", "f4"), ("y", "f4")]]

pytestmark = pytest.mark.usefixtures("gpu_choices")
offsets = pytest.mark.parametrize("offset", [0, 1])


def numbers(dtype, count=COUNT, seed=0):
    """Small integers, whose sums are exact in every type."""
    parts = np.random.default_rng(seed).integers(-20, 20, (2, count))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def any_bytes(dtype, count):
    size = count * np.dtype(dtype).itemsize
    return np.random.default_rng(0).integers(0, 256, size, np.uint8).view(dtype)


def assert_same_bytes(got, wanted):
    assert not np.flatnonzero(got.view(np.uint8) != wanted.view(np.uint8))[:8].tolist()


def neighbours(x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i] + x[i + 1] - x[i + 2]


def strided_neighbours(x, out):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = x[i] + x[i + 1] - x[i + 2]


@offsets
@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize(("kernel", "shape"), [(neighbours, MERGED), (strided_neighbours, STRIDED)])
def test_sums_of_neighbours(kernel, shape, dtype, offset):
    x = numbers(dtype, COUNT + 2 + offset)
    out = cuda.to_device(np.zeros(COUNT + 4, dtype))
    cuda.jit(kernel)[shape](cuda.to_device(x)[offset:], out[:COUNT])
    expected = np.zeros(COUNT + 4, dtype)
    expected[:COUNT] = (x[:-2] + x[1:-1] - x[2:])[offset:]
    assert_same_bytes(out.copy_to_host(), expected)


def copy(x, out):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = x[i]


def strided_copy(x, out):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        out[i] = x[i]


@offsets
@pytest.mark.parametrize("dtype", NUMBERS + OTHERS, ids=str)
@pytest.mark.parametrize(("kernel", "shape"), [(copy, MERGED), (strided_copy, STRIDED)])
def test_a_copy_keeps_every_bit(kernel, shape, dtype, offset):
    x = any_bytes(dtype, COUNT)
    out = cuda.to_device(np.zeros(COUNT + 4, dtype))
    cuda.jit(kernel)[shape](x, out[offset:])
    size = x.itemsize
    expected = np.pad(x.view(np.uint8), (offset * size, (4 - offset) * size))
    assert_same_bytes(out.copy_to_host(), expected)


@pytest.mark.parametrize("dtype", NUMBERS + OTHERS, ids=str)
def test_rows_that_are_aligned_keep_their_length(dtype):
    @cuda.jit
    def mirror(x, out):
        column, row = cuda.grid(2)
        if row < x.shape[0] and column < x.shape[1]:
            out[row, column] = x[row, -1 - column]

    # The shortest rows past 1,024 items that are a multiple of 16 bytes.
    width = 1024 + 16 // math.gcd(16, np.dtype(dtype).itemsize)
    x = any_bytes(dtype, 1025 * width).reshape(-1, width)
    out = np.zeros_like(x)
    mirror[(33, 129), (32, 8)](x, out)
    items = x.view(np.uint8).reshape(*x.shape, -1)
    assert_same_bytes(out, items[:, ::-1].reshape(len(x), -1))


@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("shape", [MERGED, STRIDED])
def test_fields_are_updated_in_place(align, shape):
    @cuda.jit
    def step(particles):
        for p in particles[cuda.grid(1) :: cuda.gridsize(1)]:
            p.at[1] += p.at[0]
            p.mass = p.mass * 2 + p.flag

    particles = np.zeros(COUNT, np.dtype(FIELDS, align=align))
    particles["flag"], particles["mass"] = numbers("i1") + 20, numbers("f4", seed=1)
    particles["at"] = numbers("f2", 3 * COUNT).reshape(-1, 3)
    expected = particles.view(np.uint8).copy().view(particles.dtype)
    expected["at"][:, 1] += expected["at"][:, 0]
    expected["mass"] = expected["mass"] * 2 + expected["flag"]
    step[shape](particles)
    assert_same_bytes(particles, expected)


def test_a_store_is_seen_through_a_view_of_another_type():
    @cuda.jit
    def carry(words):
        halves, step = words.view(np.uint16), cuda.gridsize(1)
        for i in range(cuda.grid(1) + step, words.size, step):
            halves[2 * i] = words[i - step] + 1

    words = np.zeros((40, 64), np.uint32)
    carry[2, 32](words.reshape(-1))
    assert (words == np.arange(40)[:, None]).all()


@pytest.mark.parametrize("misaligned", range(3))
def test_each_array_of_a_tuple_has_its_own_alignment(misaligned):
    @cuda.jit
    def add(nothing, pair, scales, out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = pair[0][i] * scales[0] + pair[1][i] * scales[1]

    starts = [int(index == misaligned) for index in range(3)]
    x, y, out = (
        cuda.to_device(numbers("f4", COUNT + 1, seed))[start : start + COUNT]
        for seed, start in enumerate(starts)
    )
    add[MERGED](None, (x, y), (np.float32(2), np.float32(3)), out)
    assert_same_bytes(out.copy_to_host(), 2 * x.copy_to_host() + 3 * y.copy_to_host())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [MERGED, STRIDED])
@pytest.mark.parametrize("name", ["exp", "log", "sin", "sqrt", "tanh", "erf", "floor"])
def test_a_function_of_math_gives_the_bits_of_level_0(name, shape, dtype):
    function = getattr(math, name)

    def apply(x, out):
        i = cuda.grid(1)
        if i < x.size:
            out[i] = function(x[i]) / x[i]

    def apply_strided(x, out):
        for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
            out[i] = function(x[i]) / x[i]

    x = np.random.default_rng(0).lognormal(0, 2, COUNT).astype(dtype)
    plain, tuned = np.zeros((2, COUNT), dtype)
    kernel = apply if shape == MERGED else apply_strided
    cuda.jit(kernel, opt=False)[shape](x, plain)
    cuda.jit(kernel)[shape](x, tuned)
    assert plain.any()
    assert_same_bytes(tuned, plain)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32, np.int64])
def test_neighbours_are_converted_from_floats_of_two_widths(dtype):
    @cuda.jit
    def interleave(singles, doubles, out):
        i = cuda.grid(1)
        if i < singles.size:
            out[2 * i] = singles[i]
            out[2 * i + 1] = doubles[i]

    doubles = np.linspace(0, 100, 2000)
    singles, out = doubles[::-1].astype(np.float32), np.zeros(4000, dtype)
    interleave[8, 256](singles, doubles, out)
    assert out.tolist() == np.column_stack([singles, doubles]).astype(dtype).ravel().tolist()
