"""A file that the compiler reads and a running program follow the same tables."""

import ast
import collections
import enum
import inspect

import numpy as np
import pytest

from kjit import _native, cuda, errors, types
from kjit._frontend import signatures
from kjit.types._exchange import from_native, to_native

from .c_api import RefusedError, ptx_of
from .processes import write

NUMBERS = {
    name: kind
    for name in types.__all__
    if isinstance(kind := getattr(types, name), types.Number | types.Boolean)
}
Point = collections.namedtuple("Point", "x y")
Colour = enum.Enum("Colour", "RED GREEN")
Level = enum.IntEnum("Level", "LOW HIGH")


def kernel_file(folder, options):
    text = f"""\
from kjit import cuda
@cuda.jit("void(int64[::1])", {options})
def k(x):
    for i in range(4):
        x[i] += i
"""
    return write(folder / "k.py", text), text


def test_a_file_knows_every_name_of_a_type(tmp_path):
    assert {"size_t", "ssize_t", "long_", "char", "f4"} <= set(NUMBERS)
    stores = "".join(
        f"    x[0] = {module}.{name}(x[0]).real\n"
        for name in NUMBERS
        for module in ("kjit", "types", "cuda")
        if name != "bfloat16"
    )
    head = 'import kjit\nfrom kjit import cuda, types\n@cuda.jit("void(size_t[::1])")\ndef k(x):\n'
    assert ".entry k" in ptx_of(write(tmp_path / "k.py", head + stores))
    assert signatures.normalize(", ".join(NUMBERS))[0] == tuple(NUMBERS.values())


def test_a_kernel_casts_by_any_name():
    out = np.zeros(2)
    cuda.jit_source(
        "def k(out, x): out[0], out[1] = types.size_t(x), cuda.uchar(x)", namespace={"types": types}
    )[1, 1](out, -1)
    assert out.tolist() == [2.0**64, 255]


def test_type_checkers_see_the_tables_names():
    blocks = [node for node in ast.parse(inspect.getsource(types)).body if isinstance(node, ast.If)]
    declared = {}
    exec(compile(ast.Module(blocks[0].body, []), "<stub>", "exec"), dict(vars(types)), declared)
    assert {name: (type(kind), kind) for name, kind in declared.items()} == {
        name: (type(kind), kind) for name, kind in NUMBERS.items()
    }


@pytest.mark.parametrize(
    "kind",
    [
        types.none,
        types.voidptr,
        types.NPDatetime("")[::1, :],
        types.CPointer(types.bfloat16),
        types.Tuple([types.int8[:], types.UniTuple(types.none, 2), types.Tuple([])]),
        types.NamedTuple([types.int8, types.float32], Point),
        types.EnumMember(Colour, types.float64),
        types.IntEnumMember(Level, types.int16),
        cuda.float32x3,
        types.from_dtype([("it's\n", "S3"), ("é", [("u", "U2")], (2, 3)), ("t", "m8[s]")])[:, ::1],
    ],
    ids=repr,
)
def test_a_type_comes_back_from_the_compiler(kind):
    assert from_native(to_native(kind)) == kind


def record(kind, offset, size):
    return types.Record([("x", {"type": kind, "offset": offset})], size, False)


@pytest.mark.parametrize(
    "kind",
    [
        types.UniTuple(types.int8, 2)[:],
        types.int8[:][:],
        types.Array(types.int8, 33, "C"),
        types.CPointer(types.int8[:]),
        types.IntEnumMember(Level, types.float32),
        types.NestedArray(types.int8, (2,)),
        types.CharSeq(0),
        types.UniTuple(types.int8, 5000),
        record(types.int32, 2, 4),
        record(types.int32, -4, 4),
        record(types.voidptr, 0, 8),
        record(types.NestedArray(types.int8, (-1,)), 0, 8),
    ],
    ids=lambda kind: repr(kind)[:60],
)
def test_an_impossible_type_is_refused(kind):
    with pytest.raises(errors.TypingError):
        cuda.jit((kind,))(lambda x: None)


def test_a_signatures_text_is_read_and_not_run():
    assert signatures.normalize("float32[::1, ::1]")[0] == (types.float32[::1, ::1],)
    assert signatures.normalize("i4[:, ::1, :],")[0] == (types.int32[:, ::1, :],)
    assert signatures.normalize("f8(Array(f4, 1, 'C', readonly=True))") == (
        (types.float32[::1],),
        types.float64,
    )
    with pytest.raises(TypeError, match="did you mean 'float32'"):
        signatures.normalize("void(float33)")
    with pytest.raises(TypeError, match="is not a signature"):
        signatures.normalize("[int32 for _ in 'ab']")


def test_a_file_takes_every_option_at_its_default(tmp_path):
    options = ", ".join(f"{name}={value!r}" for name, value in _native.jit_options().items())
    given = ptx_of(kernel_file(tmp_path, options)[0])
    assert given == ptx_of(kernel_file(tmp_path, "")[0])


@pytest.mark.parametrize(
    "options",
    [
        "promotion='c'",
        "max_registers=1.5",
        "launch_bounds=(1, 2, 3, 4)",
        "shared_memory_carveout=101",
        "shared_memory_carveout='most'",
    ],
)
def test_both_refuse_a_value_in_the_same_words(tmp_path, options):
    path, text = kernel_file(tmp_path, options)
    with pytest.raises(ValueError) as in_python:
        cuda.jit_source(text)
    with pytest.raises(RefusedError) as in_file:
        ptx_of(path)
    assert str(in_python.value) in str(in_file.value)
