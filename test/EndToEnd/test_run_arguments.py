"""The ARGs of `kjit run`, and the signature that they select."""

import math

import numpy as np
import pytest

STORE = """
    @cuda.jit{}
    def k(value, out):
        out[0] = value
"""
ANY = STORE.format("")
DOUBLE = """
    @cuda.jit
    def k(x, out):
        for i in range(x.shape[0]):
            for j in range(x.shape[1]):
                out[i, j] = 2 * x[i, j]
                x[i, j] = 10 * i + j
"""
MATRIX = np.arange(6, dtype=np.int32).reshape(2, 3)
MARKED = [[0, 1, 2], [10, 11, 12]]


def stored(kjit, source, word, dtype):
    out = np.zeros(1, dtype)
    kjit.run(source, word, out)
    return out[0]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("-3", np.int64(-3)),
        ("0x1f", np.int64(31)),
        ("010", np.int64(10)),
        ("-9223372036854775808", np.int64(-(2**63))),
        ("18446744073709551615", np.uint64(2**64 - 1)),
        ("0.1", np.float64(0.1)),
        ("-.5", np.float64(-0.5)),
        ("-2.5e-3", np.float64(-2.5e-3)),
        ("5e-324", np.float64(5e-324)),
        ("-0.0", np.float64(-0.0)),
        ("-inf", np.float64(-math.inf)),
        ("nan", np.float64(math.nan)),
        ("True", np.True_),
        ("2j", np.complex128(2j)),
        ("-1e-2-2e+1j", np.complex128(-0.01 - 20j)),
        ("1_000", np.int64(1000)),
        ("0b101", np.int64(5)),
        ("(-0-infj)", np.complex128(complex(-0.0, -math.inf))),
        ("(1+2j)", np.complex128(1 + 2j)),
        ("bool:1", np.True_),
        ("int8:-128", np.int8(-128)),
        ("uint8:255", np.uint8(255)),
        ("int32:1e3", np.int32(1000)),
        ("float32:0.1", np.float64(np.float32(0.1))),
        ("float32:inf", np.float32(math.inf)),
        ("complex64:0.1+2j", np.complex128(np.complex64(0.1 + 2j))),
        ("complex64:3", np.complex64(3)),
    ],
)
def test_scalar(kjit, word, expected):
    assert stored(kjit, ANY, word, expected.dtype).tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "word",
    [
        *("uint8:256", "uint8:-1", "int8:128", "uint64:-1", "int64:9223372036854775808"),
        *("bool:2", "int32:2.5", "int32:nan", "int64:9007199254740993.0"),
        *("float32:1e39", "float64:1j", "complex64:1e39j"),
        *("18446744073709551616", "-9223372036854775809", "1e999"),
    ],
)
def test_scalar_that_its_type_cannot_hold(kjit, word):
    error = kjit.run_error(ANY, word, np.zeros(1))
    assert error.name == "number-out-of-range"
    assert word in error.message


@pytest.mark.parametrize(
    "word",
    [
        *("x.npy", "in:", "input:x.npy", "float33:1", "float32:", "float32:one", "1.5x", "1+j2"),
        *("out:y.npy", "out:y.npy:float32", "out::float32[2]", "out:y.npy:float33[2]"),
        *("out:y.npy:float32[2,]", "out:y.npy:float32[2", "out:y.npy:float32[2.5]", "+-1"),
        "1#2",
    ],
)
def test_unreadable_argument(kjit, word):
    error = kjit.run(ANY, word, np.zeros(1), status=2).error
    assert error.name == "bad-command-line"
    assert f"'{word}'" in error.message


def test_in_is_kept_and_out_starts_as_zeros(kjit):
    np.save(kjit.folder / "x.npy", MATRIX)
    np.save(kjit.folder / "y.npy", np.ones(5))
    kjit.run(DOUBLE, "in:x.npy", "out:y.npy:float32[3, 3]")
    np.testing.assert_array_equal(np.load(kjit.folder / "x.npy"), MATRIX, strict=True)
    expected = np.array([[0, 2, 4], [6, 8, 10], [0, 0, 0]], np.float32)
    np.testing.assert_array_equal(np.load(kjit.folder / "y.npy"), expected, strict=True)


@pytest.mark.parametrize("dtype", ["<i4", ">i4", "<f8", ">f8", ">c8"])
@pytest.mark.parametrize("order", "CF")
def test_npy_order_and_byte_order(kjit, order, dtype):
    np.save(kjit.folder / "x.npy", MATRIX.astype(dtype, order=order))
    out = np.zeros((2, 3), np.complex128)
    kjit.run(DOUBLE, "inout:x.npy", out)
    np.testing.assert_array_equal(out, 2 * MATRIX)
    x = np.load(kjit.folder / "x.npy")
    assert (x.tolist(), x.dtype.str, np.isfortran(x)) == (MARKED, dtype, order == "F")


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_out_of_no_axes_or_no_elements(kjit, shape):
    kjit.run("@cuda.jit\ndef k(out): pass", f"out:y.npy:int16{list(shape)}")
    np.testing.assert_array_equal(
        np.load(kjit.folder / "y.npy"), np.zeros(shape, "i2"), strict=True
    )


def test_paths_with_spaces_and_colons(kjit):
    np.save(kjit.folder / "in: a b.npy", MATRIX)
    kjit.run(DOUBLE, "inout:in: a b.npy", "out:c:int8[1] d.npy:int32[2,3]")
    assert np.load(kjit.folder / "in: a b.npy").tolist() == MARKED
    np.testing.assert_array_equal(np.load(kjit.folder / "c:int8[1] d.npy"), 2 * MATRIX)


@pytest.mark.parametrize(
    "words",
    [("in:x.npy", "inout:./x.npy"), ("inout:link.npy", "in:x.npy"), ("inout:x.npy", "inout:x.npy")],
)
def test_one_file_is_one_array(kjit, words):
    np.save(kjit.folder / "x.npy", np.array([1, 0, 0, 0]))
    (kjit.folder / "link.npy").symlink_to("x.npy")
    source = """
        @cuda.jit
        def k(a, b):
            for i in range(1, b.size):
                b[i] = a[i - 1] + 1
    """
    kjit.run(source, *words)
    assert np.load(kjit.folder / "x.npy").tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("first", ["inout:x.npy", "out:x.npy:int32[2,3]"])
def test_two_outputs_to_one_path(kjit, first):
    np.save(kjit.folder / "x.npy", MATRIX)
    assert kjit.run_error(DOUBLE, first, "out:./x.npy:int32[2,3]").file == "./x.npy"
    np.testing.assert_array_equal(np.load(kjit.folder / "x.npy"), MATRIX)


def test_scalar_is_converted_to_the_declared_type(kjit):
    source = STORE.format("('void(float32, float64[:])')")
    assert stored(kjit, source, "0.1", np.float64) == np.float64(np.float32(0.1))


@pytest.mark.parametrize(
    ("word", "expected"),
    [("16777217", 16777217), ("16777217.0", 16777216), ("2.5", 2.5), ("4294967297", 2**32)],
)
def test_closest_declared_signature_is_used(kjit, word, expected):
    source = STORE.format("(['void(float32, float64[::1])', 'void(int32, float64[::1])'])")
    assert stored(kjit, source, word, np.float64) == expected


@pytest.mark.parametrize("order", "CF")
def test_contiguous_array_fits_a_strided_parameter(kjit, order):
    source = DOUBLE.replace("cuda.jit", "cuda.jit('void(int32[:, :], int32[:, :])')")
    out = np.zeros_like(MATRIX)
    kjit.run(source, MATRIX.copy(order), out)
    np.testing.assert_array_equal(out, 2 * MATRIX)


@pytest.mark.parametrize(
    ("args", "why"),
    [
        ((300, MATRIX), "argument 1 is the int64 300, which does not fit uint8"),
        ((2.5, MATRIX), "argument 1 is the float64 2.5, which does not fit uint8"),
        ((MATRIX, MATRIX), "argument 1 is int32[:, ::1], which does not fit uint8"),
        ((1, MATRIX.astype("f4")), "argument 2 is float32[:, ::1], which does not fit"),
        ((1, MATRIX.copy("F")), "argument 2 is int32[::1, :], which does not fit"),
        ((1, MATRIX[0]), "argument 2 is int32[::1], which does not fit"),
        ((1,), "it takes 2 arguments, not 1"),
    ],
)
def test_arguments_that_fit_no_declared_signature(kjit, args, why):
    result = kjit.run(STORE.format("('void(uint8, int32[:, ::1])')"), *args, status=1)
    assert result.error.name == "no-matching-signature"
    assert result.error.source == "def k(value, out):"
    assert f"note: void(uint8, int32[:, ::1]): {why}" in result.stderr


def test_a_number_without_a_type_is_weak(kjit):
    source = """
        @cuda.jit
        def add(keys, plain, typed, out):
            out[0] = keys + plain
            out[1] = keys + typed
    """
    keys, out = np.array([2**60 + 1], np.uint64), np.zeros((2, 1), np.uint64)
    kjit.run(source, keys, 1, np.int64(1), out)
    assert out.tolist() == [[2**60 + 2], [2**60]]
