"""`vectorize` and `guvectorize`, against NumPy."""

import functools
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kjit
from kjit import cuda, errors
from kjit._runtime.conversions import fits_exactly

from .processes import redirected

SIGNATURES = ["int32(int32, int32)", "float32(float32, float32)", "float64(float64, float64)"]


@cuda.vectorize(SIGNATURES)
def minus(a, b):
    return a - b


@cuda.guvectorize(["(f4[:, :], f4[:], f4[:])", "(f8[:, :], f8[:], f8[:])"], "(m,n),(n)->(m)")
def matvec(matrix, vector, result):
    for row in range(len(result)):
        result[row] = (matrix[row] * vector).sum()


def numbers(*shape, dtype=np.float64):
    return (np.arange(math.prod(shape)) * 7 % 23).astype(dtype).reshape(shape)


def same(actual, expected):
    assert_array_equal(np.asarray(actual), expected, strict=True)


@pytest.mark.parametrize(
    ("first", "second"),
    [((70000,), (1,)), ((3, 1, 5), (4, 1)), ((2, 3, 4), (3, 4)), ((), (2, 2)), ((0, 3), (1, 3))],
)
def test_shapes_broadcast(first, second):
    a, b = numbers(*first), numbers(*second) + 1
    same(minus(a, b), a - b)
    result = minus(cuda.to_device(a), b)
    assert cuda.is_cuda_array(result)
    same(result, a - b)


def test_views_are_read_and_written_in_place():
    host = numbers(6, 8)
    device, out = cuda.to_device(host), cuda.to_device(np.zeros((6, 8)))
    view = out[1::2, ::-2]
    assert minus(device[::-2, 4:], np.asfortranarray(host[:3, :4]), out=view) is view
    expected = np.zeros((6, 8))
    expected[1::2, ::-2] = host[::-2, 4:] - host[:3, :4]
    same(out, expected)


def test_an_input_that_overlaps_the_output_is_read_first():
    host = numbers(50000)
    device = cuda.to_device(host)
    minus(device, device[::-1], out=device)
    same(device, host - host[::-1])
    minus(device[:-1], device[:1], device[1:])
    same(device[1:], (host - host[::-1])[:-1] - (host[0] - host[-1]))


def test_outputs_of_other_types_and_shapes():
    a = numbers(3, dtype=np.float32)
    host, device = np.zeros((2, 3)), cuda.device_array((2, 3), np.complex128)
    assert minus(a, 1, out=host) is host
    minus(a, 1, out=device)
    same(host, np.broadcast_to(a - 1.0, (2, 3)).astype(np.float64))
    same(device, host.astype(np.complex128))


@pytest.mark.parametrize(
    ("dtype", "other", "result"),
    [
        (np.int32, 2, np.int32),
        (np.int32, 2.0, np.float64),
        (np.int32, 2.5, np.float64),
        (np.int32, 2**40, np.float64),
        (np.float32, 0.5, np.float32),
        (np.float32, np.float64(0.1), np.float64),
        (np.float32, np.array(0.5), np.float64),
        (np.int8, 0.1, np.float64),
        (np.float32, 1e300, np.float64),
        (np.int8, True, np.int32),
        (np.int64, 1, np.float64),
        (">f8", 1, np.float64),
        (np.float32, np.ones(3, np.int32), np.float64),
    ],
)
def test_no_value_is_lost_in_choosing_a_signature(dtype, other, result):
    a = numbers(3, dtype=dtype)
    expected = (a.astype(np.float64) - other).astype(result)
    same(minus(a, other), expected)
    same(minus(cuda.to_device(a), other), expected)


def test_numbers_alone_give_an_array_of_one():
    same(minus(3.0, 1.0), np.array([2.0]))
    same(minus(np.array(3.0), 1.0), np.array(2.0))


def test_only_a_python_number_rounds():
    single = cuda.vectorize("f4(f4, f4)")(lambda a, b: a - b)
    a = numbers(3, dtype=np.float32)
    same(minus(a, 0.1), a - 0.1)
    same(single(a, np.float64(0.5)), a - 0.5)
    same(single(0.1, 0), np.float32([0.1]))
    same(minus(2**40 + 1, 0), np.array([2.0**40 + 1]))
    for unfit in (np.float64(0.1), np.int64(2**60 + 1), 1e300):
        with pytest.raises(TypeError, match="No matching version"):
            single(a, unfit)


def test_a_signature_that_is_exact_comes_before_one_that_is_first():
    add = cuda.vectorize(["b1(b1, b1)", "f8(f8, f8)", "i8(i8, i8)"])(lambda a, b: a + b)
    same(add(np.array([2**60]), np.int32([1])), np.array([2**60 + 1]))
    assert add(np.array([True]), 1) == 2


def test_a_mask_is_never_ignored():
    masked = np.ma.array([1.0, 2.0], mask=[True, False])
    for args in ((masked, 1), (numbers(2), masked[0]), (numbers(2), 1, masked)):
        with pytest.raises(NotImplementedError, match="Masked arrays"):
            minus(*args)


def test_a_stream_orders_the_work():
    stream = cuda.stream()
    a = cuda.to_device(numbers(1000), stream)
    result = minus(minus(a, 1, stream=stream), a, stream=stream)
    assert result.stream is stream
    same(result, np.full(1000, -1.0))


def test_without_signatures_each_call_decides():
    add = kjit.vectorize(lambda a, b: a + b)
    same(add(np.float32([1, 2]), np.float32(1)), np.float32([2, 3]))
    same(add([1j], [2]), np.array([2 + 1j]))
    same(add(np.uint64([2**63 + 5]), 1), np.uint64([2**63 + 6]))
    same(add(np.float32([1]), 0.1), np.float32([1]) + 0.1)
    assert add.reduce(np.full(3, 2**30, np.int32)) == 3 * 2**30


def test_reduce_leaves_its_argument():
    larger = cuda.vectorize(SIGNATURES, identity=-1)(lambda a, b: max(a, b))
    host = -numbers(9001, dtype=np.int32) - 5
    device = cuda.to_device(host)
    same(larger.reduce(device), np.int32(-5))
    same(device, host)
    same(larger.reduce(host[:0]), np.int32(-1))
    with pytest.raises(TypeError, match="empty array"):
        minus.reduce(host[:0])


def test_what_is_captured_is_read_at_the_decorator():
    factor = 2
    scale = cuda.vectorize("f8(f8)")(lambda x: x * factor)
    factor = 3
    same(scale(numbers(2, 3)), numbers(2, 3) * 2)
    same(scale(cuda.to_device(numbers(4, 3))[::2, :2]), numbers(4, 3)[::2, :2] * 2)


def test_faults_of_vectorize():
    a = numbers(3)
    with pytest.raises(errors.TypingError, match="'unknown' is not defined"):
        cuda.vectorize("f8(f8)")(lambda x: unknown)  # noqa: F821
    with pytest.raises(TypeError, match="use guvectorize"):
        cuda.vectorize("f8(f8[:])")(lambda x: x[0])
    with pytest.raises(ValueError, match="only target"):
        cuda.vectorize("f8(f8)", target="parallel")(lambda x: x)
    with pytest.raises(TypeError, match=r"No matching version of 'minus' for \(complex128, "):
        minus(a + 1j, a)
    with pytest.raises(TypeError, match="takes 2 inputs, not 1"):
        minus(a)
    with pytest.raises(ValueError, match="broadcast"):
        minus(a, numbers(4))
    with pytest.raises(ValueError, match="output shape"):
        minus(a, a, out=np.zeros(1))
    with pytest.raises(TypeError, match="int64 cannot hold"):
        minus(a, a, out=np.zeros(3, np.int64))
    with pytest.raises(ValueError, match="read-only"):
        minus(a, a, out=np.broadcast_to(0.0, 3))
    with pytest.raises(ZeroDivisionError):
        cuda.vectorize("f8(f8)", debug=True)(lambda x: 1 / x)(a)


@pytest.mark.parametrize(
    ("first", "second"),
    [((), ()), ((5,), ()), ((4, 1), (3,)), ((0,), (1,)), ((1, 1), ()), ((), (1,))],
)
def test_leading_axes_broadcast(first, second):
    matrix, vector = numbers(*first, 2, 3), numbers(*second, 3)
    expected = np.einsum("...mn,...n", matrix, vector)
    same(matvec(matrix, vector), expected)
    same(matvec(cuda.to_device(matrix), cuda.to_device(vector)[..., ::-1][..., ::-1]), expected)


def test_gufunc_outputs_keep_what_is_not_written():
    @cuda.guvectorize("(i8[:], i8, i8[:], f8[:])", "(n),()->(k),()")
    def count(values, weight, bins, mean):
        for value in values:
            bins[value % len(bins)] += weight
        mean[0] = values.sum() / len(values)

    values, bins, mean = np.array([[0, 1, 1], [2, 2, 2]]), np.ones((2, 3), int), np.zeros(2)
    results = count(values, 10, out=(bins, mean))
    assert results[0] is bins and results[1] is mean
    same(bins, np.array([[11, 21, 1], [1, 1, 31]]))
    same(mean, values.mean(axis=1))
    with pytest.raises(ValueError, match="share memory"):
        count(values, 10, out=(bins, bins.view(float)[:, 0]))
    with pytest.raises(ValueError, match="no input gives the extent 'k'"):
        count(values, 10)


def test_a_gufunc_without_outputs_works_in_place():
    @cuda.guvectorize(["(f8[:], f8)"], "(n),()")
    def shift(row, amount):
        row += amount

    rows = cuda.to_device(np.zeros((2, 2)))
    assert shift(rows, [1, 2]) is None
    same(rows, np.array([[1.0, 1], [2, 2]]))
    host = np.zeros((2, 2))
    shift(host[:, ::-1], cuda.to_device([1.0, 2]))
    same(host, np.array([[1.0, 1], [2, 2]]))
    for lost in ([0, 0], cuda.to_device(np.zeros(2, np.float32)), np.broadcast_to(0.0, 2)):
        with pytest.raises(TypeError, match="has no output and writes argument 1"):
            shift(lost, 1)


@pytest.mark.parametrize("place", [np.array, cuda.to_device])
def test_a_gufunc_writes_an_input_unless_that_is_converted(place):
    @cuda.guvectorize(["(f8[:], f8[:])"], "(n)->()")
    def least(row, result):
        row.sort()
        result[0] = row[0]

    exact, converted = place([[3.0, 1, 2]]), place([[3, 1, 2]])
    for rows in (exact, converted, np.broadcast_to([3.0, 1, 2], (1, 3))):
        same(least(rows), np.array([1.0]))
    same(exact, np.array([[1.0, 2, 3]]))
    same(converted, np.array([[3, 1, 2]]))


@pytest.mark.parametrize("place", [np.array, cuda.to_device])
def test_a_gufunc_reads_its_input_before_it_is_overwritten(place):
    @cuda.guvectorize(["(f8[:], f8[:])"], "(n)->(n)")
    def reverse(row, result):
        for i in range(len(row)):
            result[i] = row[-1 - i]

    rows = place(numbers(2, 4))
    reverse(rows, out=rows)
    same(rows, numbers(2, 4)[:, ::-1])


@cuda.guvectorize(["(i4[:], i4[:])", "(f4[:], f4[:])"], "(n)->(n)")
def halve_first(row, result):
    result[0] = row[0] / 2


@pytest.mark.parametrize("place", [np.array, cuda.to_device])
@pytest.mark.parametrize(
    ("declared", "dtype", "old", "new"),
    [
        ("i4", "i8", 2**40 + 5, 5),
        ("i4", ">i8", 2**40 + 5, 5),
        ("i4", "i1", -7, 5),
        ("i4", "f8", 5.25, 5),
        ("i4", "f4", np.nan, 5),
        ("f4", "f8", 0.1, 5.5),
        ("f4", "c16", 0.1 + 2j, 5.5),
    ],
)
def test_an_output_of_another_type_keeps_what_is_not_written(declared, dtype, old, new, place):
    out = place(np.full(3, old, dtype))
    assert halve_first(np.full(3, 11, declared), out=out) is out
    same(out, np.array([new, old, old], dtype))


def test_a_batch_of_one_keeps_its_axis():
    @cuda.guvectorize(["(f8, f8[:], f8[:])"], "(),(n)->(n)")
    def scale(factor, row, result):
        result[:] = row * factor

    row = numbers(3)
    same(scale(2.0, row[None]), 2 * row[None])
    same(scale([2.0], row), 2 * row[None])
    same(scale([2.0], row, out=np.zeros(3)), 2 * row)


@pytest.mark.parametrize(
    ("fitting", "other"),
    [
        (np.nan, 0.1),
        (-np.inf, 1e39),
        (2.0**-149, 2.0**-150),
        (2**24, 2**24 + 1),
        (-(2**63), 2**63 - 1),
    ],
)
def test_one_value_decides_whether_an_array_fits_float32(fitting, other):
    assert fits_exactly(np.array([1, fitting, 2]), np.dtype("f4"))
    assert not fits_exactly(np.array([1, fitting, other]), np.dtype("f4"))


def test_gufunc_narrows_only_values_that_fit():
    @cuda.guvectorize(["(i4[:], i4[:])"], "(2)->()")
    def spread(pair, result):
        result[0] = pair[1] - pair[0]

    same(spread([[1, 5], [2, 3]]), np.int32([4, 1]))
    for unfit in ([1, 2**40], [1, 2.5], cuda.to_device(np.array([1, 2]))):
        with pytest.raises(TypeError, match="No matching version"):
            spread(unfit)
    for unfit in (np.array([1_700_000_000, 1_700_000_060]), np.array([0.1, 0.2])):
        with pytest.raises(TypeError, match="No matching version"):
            halve_first(unfit + 2**32)
    with pytest.raises(ValueError, match=r"ends in \(2\)"):
        spread([1, 2, 3])


@pytest.mark.parametrize(
    ("signature", "layout", "message"),
    [
        ("(f8[:], f8[:])", "(n)->n", "is not a layout"),
        ("(f8[:], f8[:])", "(n),(n)->(n)", "one type for each"),
        ("(f8[:], f8[:], f8[:])", "(n),(n)->(n)", "does not fit its signature"),
        ("(f8[:], f8)", "(n)->()", "needs a 1-D array"),
        ("(f8[:], f8[:])", "(m,n)->()", "needs a 2-D array"),
    ],
)
def test_faults_of_guvectorize(signature, layout, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cuda.guvectorize([signature], layout)(lambda a, b: None)


def test_another_process_runs_them_and_numbas_decorators(tmp_path):
    (tmp_path / "ufuncs").write_bytes(pickle.dumps((minus, matvec)))
    program = """if True:
        import numba, pickle
        minus, matvec = pickle.load(open("ufuncs", "rb"))
        twice = numba.vectorize(["f8(f8)"], target="cuda")(lambda x: 2 * x)
        print(twice(matvec([[1.0, 2.0]], minus([5.0, 7.0], 1))), type(twice).__module__)
    """
    assert redirected("-c", program, cwd=tmp_path).stdout.startswith("[32.] kjit.")


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
@pytest.mark.parametrize(
    "function", [lambda a, b: a - b, lambda a, b: b, lambda a, b: (a + b) // 2, lambda a, b: a + b]
)
def test_reduce_goes_from_the_left_where_the_order_matters(function, dtype):
    x = np.random.default_rng(0).integers(-1000, 1000, 20_000).astype(dtype)
    assert cuda.vectorize(function).reduce(x) == functools.reduce(function, x)


def test_reduce_takes_no_function_for_reorderable_that_only_seems_so():
    saturate = cuda.vectorize(["i4(i4, i4)"])(lambda a, b: max(min(a + b, 32767), -32768))
    assert saturate.reduce(np.array([30000, 30000, -30000], np.int32)) == 2767
    max_ = cuda.jit(device=True)(lambda a, b: a - b)
    assert cuda.vectorize(eval("lambda a, b: max(a, b)", {"max": max_})).reduce([9, 4, 2]) == 3


@pytest.mark.parametrize("dtype", ["f4", "m8[s]"])
@pytest.mark.parametrize(
    "function", [lambda a, b: a if a > b else b, lambda a, b: b if a < b else a]
)
def test_reduce_by_a_comparison_meets_a_nan_in_its_place(function, dtype):
    x = np.arange(1000, 0, -1).astype(dtype)
    largest = cuda.vectorize(function)
    assert largest.reduce(x) == x[0]
    x[257] *= 9
    x[[1, 900]] = x[0] * np.nan
    assert largest.reduce(x) == functools.reduce(function, x)


def test_reduce_gives_the_function_no_values_but_the_arrays():
    @cuda.vectorize(["i8(i8, i8)"])
    def gcd(a, b):
        while a != b:
            a, b = min(a, b), abs(a - b)
        return a

    assert gcd.reduce(np.array([12, 18, 30])) == 6


def test_a_plain_sum_is_reduced_in_parallel():
    @cuda.vectorize(["f4(f4, f4)"])
    def add(left, right):
        """From the left, each 1 would be rounded away."""
        return left + right

    assert add.reduce(np.array([2**24] + [1] * 999, np.float32)) > 2**24 + 990
