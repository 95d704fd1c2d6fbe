"""Structured records and fixed-size strings, against NumPy running the same statements."""

import re
import textwrap

import numpy as np
import pytest

INNER = [("tag", "u1"), ("weight", "f8"), ("pair", "i2", (2,))]
FIELDS = [
    ("flag", "?"),
    ("x", "f8"),
    ("small", "i1"),
    ("z", "c8"),
    ("half", "f2"),
    ("grid", "f4", (3, 2)),
    ("inner", INNER),
    ("inners", INNER, (2,)),
    ("name", "U3"),
    ("code", "S5"),
]


def numbered(dtype, shape):
    """Each number differs from the others of its field, and from zero."""
    records = np.zeros(shape, dtype)

    def fill(view, start):
        if view.dtype.names:
            for index, name in enumerate(view.dtype.names):
                fill(view[name], start + index)
        else:
            view[...] = np.arange(start, start + view.size).reshape(view.shape).astype(view.dtype)

    fill(records, 1)
    return records


def check_like_numpy(kjit, body, opt, **arrays):
    body = textwrap.dedent(body)
    expected = {name: array.copy().view(np.recarray) for name, array in arrays.items()}
    exec(body, {"np": np}, dict(expected))
    header = f"@cuda.jit\ndef kernel({', '.join(arrays)}):"
    result = kjit.run(header + textwrap.indent(body, "    "), *arrays.values(), opt=opt)
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, np.asarray(expected[name]), name)
    return result


@pytest.fixture(params=[True, False], ids=["aligned", "packed"])
def dtype(request):
    return np.dtype(FIELDS, align=request.param)


def test_fields_are_read_and_written(kjit, opt, dtype):
    body = """
        one = a[1]
        out[0], out[1], out[2] = one.x, one["small"], one[3].real
        out[3], out[4] = a[-1].grid[2, 1], a[0].inner.weight
        out[5], out[6] = a[2]["inners"][1]["pair"][0], len(one)
        one.x = 0.1
        one["z"] = 1.5 - 2j
        one[-6] = 0.25
        a[0].flag = False
        a[0].small -= 7
        a[2].grid[1, 0] *= 3
        a[2].inner.weight += a[0].x
        a[3].grid = a[0].grid
        a[3].inner.pair = (5, 6)
        a[3].inners[1].tag = 200
        tag, weight, pair = a[0].inner
        out[7] = tag + weight + pair[1]
    """
    check_like_numpy(kjit, body, opt, a=numbered(dtype, 4), out=np.zeros(8))


def test_the_low_bytes_of_a_computed_float(kjit, opt):
    body = """
        a[0].d += a[1].d
        a[0].f += a[1].f
        a[0].h += a[1].h
        a[0].z *= a[1].z
        a.pair[:] += a.pair
        a[1].d = a[0].d if a[0].low else a[1].d * 3
        a[0].low = (a[0].f + a[1].f).view(np.uint32) & 255
        a[1].low = (a[0].d + a[1].d).view(np.uint64) & 255
    """
    fields = [("low", "u1"), ("d", "f8"), ("f", "f4"), ("h", "f2"), ("z", "c8"), ("pair", "f4", 2)]
    check_like_numpy(kjit, body, opt, a=numbered(np.dtype(fields), 2))


def test_a_field_of_an_array_is_a_view(kjit, opt, dtype):
    body = """
        a.x[1, 2] = -1
        a["small"][::-1, 1] = a.inner.tag[:, 0]
        a.grid[:, :, 1] += 0.5
        a["inners"]["weight"] = a.inners.pair[..., 0]
        a[1:].T["z"][0] = 3j
        a["half"] = 2
        out[0], out[1] = a.x.sum(), a.grid.shape[2]
        out[2], out[3] = a.x.strides[1], a.inners.weight.strides[2]
        out[4], out[5], out[6] = a.itemsize, a.nbytes, a[:, ::2].size
        for row in a:
            for index, record in enumerate(row):
                out[7] += index * record.x
    """
    check_like_numpy(kjit, body, opt, a=numbered(dtype, (2, 3)), out=np.zeros(8))


def test_whole_records_are_assigned(kjit, opt, dtype):
    body = """
        a[0] = a[1]
        a[2].inner = a[3].inners[1]
        a[3].inners[0] = (9, 0.5, (1, 2))
        a[4].inner = 7
        a[5:] = a[4:-1]
        kept = a[2].copy()
        a[2] = a[6]
        a[6] = kept
        b[0] = a[0].inner
        b[1:] = a[2].inners[1]
        a.inner[:2] = b[2:]
    """
    other = np.dtype([("t", "i4"), ("w", "f8"), ("p", "i8", (2,))])
    check_like_numpy(kjit, body, opt, a=numbered(dtype, 7), b=numbered(other, 4))


def test_copying_a_record_needs_no_temporary(kjit, opt):
    large = np.dtype([("id", "i4"), ("values", "f4", (100,))])
    arrays = {"a": numbered(large, 2), "b": numbered(np.dtype(INNER), 2)}
    result = check_like_numpy(kjit, "\na[0] = a[1]\nb[1] = b[0]\n", opt, **arrays)
    assert result.allocations == 0


def test_strings(kjit, opt, dtype):
    body = """
        kept = a[0].name
        a[0].name = "é€😀 is cut"
        a[1].name = kept
        a[1].code = b"a\\0b"
        a[2:]["code"] = b"xy"
        words[0] = a[0].name
        words[1:] = "no"
        out[0], out[1], out[2] = len(a[0].name), len(a[1].code), len("é€")
        out[3], out[4] = a[2].code == b"xy", a[2].code != b"xy"
        out[5], out[6] = words[0] == a[0].name, words[1] in ("yes", "no")
        out[7], out[8], out[9] = words[1] < "noo", words[1] >= "o", "a" < "b"
    """
    arrays = {"a": numbered(dtype, 4), "words": np.zeros(3, "U6"), "out": np.zeros(10)}
    check_like_numpy(kjit, body, opt, **arrays)


def test_a_file_lays_out_a_dtype_as_numpy_does(kjit):
    spellings = [
        f"np.dtype({FIELDS})",
        f"np.dtype({FIELDS}, align=True)",
        f"np.dtype([('a', 'u1'), ('b', np.dtype({INNER})), ('c', float)], True)",
        "np.dtype([('a', np.int8), ('', ('<i4', 2), 3), ('b', 'M8[s]')], align=True)",
        "np.dtype({'names': ['a', 'b'], 'formats': ['f4', 'i2'], 'offsets': [6, 0], "
        "'itemsize': 12})",
    ]
    source = "".join(f"T{index} = {text}\n" for index, text in enumerate(spellings))
    source += "@cuda.jit\ndef kernel(out):\n"
    expected = []
    for index, text in enumerate(spellings):
        dtype = eval(text)
        source += f"    a = cuda.local.array(1, T{index})\n"
        source += f"    out[{len(expected)}] = T{index}.itemsize\n"
        expected.append(dtype.itemsize)
        for name in dtype.names:
            source += f"    out[{len(expected)}] = a[{name!r}].ctypes.data - a.ctypes.data\n"
            expected.append(dtype.fields[name][1])
    out = np.zeros(len(expected), np.int64)
    kjit.run(source, out)
    assert out.tolist() == expected


@pytest.mark.parametrize("shape", ["32", "0"])
def test_shared_and_local_records(kjit, opt, dtype, shape):
    source = f"""
        from numba import cuda, from_dtype
        import numpy as np
        ITEM = np.dtype({FIELDS}, align={dtype.isalignedstruct})

        @cuda.jit(from_dtype(ITEM)(from_dtype(ITEM)[:], from_dtype(np.dtype("i8"))), device=True)
        def mirror(records, index):
            return records[len(records) - 1 - index]

        @cuda.jit
        def kernel(a):
            i = cuda.threadIdx.x
            tile = cuda.shared.array({shape}, ITEM)
            own = cuda.local.array((2, 2), a.dtype)
            tile[i] = a[i]
            cuda.syncthreads()
            own[1, i % 2] = mirror(tile, i)
            own[1, i % 2].x += 1
            a[i] = own[1][i % 2]
    """
    a = numbered(dtype, 32)
    expected = a[::-1].copy()
    expected["x"] += 1
    kjit.run(source, a, block=32, shared=32 * dtype.itemsize + 5, opt=opt)
    np.testing.assert_array_equal(a, expected)


def test_records_on_the_heap(kjit, opt, dtype):
    body = """
        zeros = np.zeros((2, 2), a.dtype)
        spare = np.empty_like(a)
        spare[:] = a[::-1]
        a[:] = spare
        a[1] = zeros[1, 1]
    """
    check_like_numpy(kjit, body, opt, a=numbered(dtype, 3))


def test_atomics_on_a_field(kjit):
    source = """
        @cuda.jit
        def kernel(a):
            cuda.atomic.add(a["weight"], 1, 0.5)
    """
    a = np.zeros(2, np.dtype(INNER, align=True))
    kjit.run(source, a, block=64)
    assert a["weight"].tolist() == [0, 32]
    assert kjit.run_error(source, np.zeros(2, INNER)).name == "misaligned-field"


@pytest.mark.parametrize("arch", ["sm_75", "sm_90"])
def test_only_a_misaligned_field_is_accessed_by_bytes(kjit, opt, arch):
    source = """
        @cuda.jit(device=True)
        def double(values, i):
            values[i] *= 2

        @cuda.jit
        def kernel(a):
            double(a.x, cuda.grid(1))
    """
    for offset, width in [(8, "64"), (1, "8")]:
        sig = f"void(Record([('x', {{'type': float64, 'offset': {offset}}})], 16, False)[::1])"
        ptx = kjit.compile(source, sig, opt=opt, arch=arch)
        assert set(re.findall(r"\b(?:ld|st)(?:\.global)?\.[bfu](\d+)", ptx)) == {width}
        assert kjit.assemble(ptx)


@pytest.mark.parametrize(
    ("statement", "name", "words"),
    [
        ("a[0].wieght", "unknown-attribute", "did you mean 'weight'"),
        ("a['nothing'] = 1", "unknown-attribute", "has no field 'nothing'"),
        ("a[0][n]", "bad-index", "constant position"),
        ("a[0][3]", "bad-index", "among its 3 fields"),
        ("a[0] = (1, 2)", "bad-assignment", "each of its 3 fields"),
        ("a[0].tag = 'text'", "bad-assignment", "cannot store a string"),
        ("a + 1", "bad-operands", "an array of Record(tag, weight, pair)"),
        ("a[0] == a[1]", "bad-operands", "Record(tag, weight, pair)"),
        ("s[0] = b'bytes'", "bad-assignment", "it takes a string"),
        ("s[0] == b'bytes'", "bad-operands", "never equal"),
        ("n.x = 1", "not-assignable", "fields of records"),
        ("cuda.local.array(2, 'int33')", "bad-argument", "'int33'"),
    ],
)
def test_refusals(kjit, statement, name, words):
    source = f"@cuda.jit\ndef kernel(a, s, n):\n    {statement}\n"
    error = kjit.compile_error(source, f"void(dtype({INNER})[:], UnicodeCharSeq(4)[:], int64)")
    assert (error.name, error.source) == (name, statement)
    assert words in error.message


@pytest.mark.parametrize(
    "spelling",
    [
        "dtype([('a', 'f4'), ('a', 'f4')])",
        "dtype([('a', 'O')])",
        "dtype([('a', '>f4')])",
        "dtype([('a', 'f8', (10**9, 10**9))])",
        "dtype([])",
        "Record([('a', {'type': int32, 'offset': 2})], 4, False)",
        "Record([('a', int32)], 4, False)",
        "UniTuple(UniTuple(int32, 4000), 4000)",
        "UniTuple(int32, -1)",
        "CPointer(int32[:])",
        "NamedTuple((int32,), namedtuple('P', 'x y'))",
        "Tuple((1, 2), 3)",
    ],
)
def test_impossible_types(kjit, spelling):
    error = kjit.compile_error("@cuda.jit\ndef kernel(a):\n    pass\n", f"void({spelling})")
    assert error.name == "bad-type"
