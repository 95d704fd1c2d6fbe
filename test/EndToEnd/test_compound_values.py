"""Named tuples, enums, vectors, pointers and aligned arrays, as a file spells them."""

import re

import numpy as np
import pytest

CLASSES = """
        import enum
        from collections import namedtuple
        from typing import NamedTuple

        Point = namedtuple("Point", "x, y z", defaults=[0.5])

        class Span(NamedTuple):
            '''A docstring and a method make no difference.'''
            values: np.ndarray
            scale: float = 2.0
            def host(self): ...

        @enum.unique
        class Color(enum.Enum):
            red = enum.auto()
            green = 10
            blue = enum.auto()

        class Shade(enum.Enum):
            red = 1

        class Size(enum.IntEnum):
            small = 2
            large = small * 4

        ORIGIN = Point(1, y=2)
        COUNT = ORIGIN.y * Size.small + Color["blue"].value
"""


def test_named_tuples(kjit, opt):
    source = f"""{CLASSES}
        @cuda.jit(device=True)
        def moved(point, step):
            return Point(point.x + step, z=point[2], y=point.y)

        @cuda.jit
        def kernel(out, n):
            point = ORIGIN
            for _ in range(n):
                point = moved(point, 0.25)
            x, y, z = point
            span = Span(out[4:])
            out[0], out[1], out[2], out[3] = x, y, z, len(point)
            span.values[0] = span.scale
            out[5] = (Point(1, 2, 3), Point(4, 5, 6))[n - 2].y
            out[6] = point == (1.75, 2, 0.5)
            out[7] = cuda.local.array(COUNT, int8).size
    """
    out = np.zeros(8)
    kjit.run(source, out, 3, opt=opt)
    assert out.tolist() == [1.75, 2, 0.5, 3, 2, 5, 1, 15]


def test_enums(kjit, opt):
    source = f"""{CLASSES}
        @cuda.jit(device=True)
        def choose(colors, n):
            return colors.red if n == 1 else Color["blue"]

        @cuda.jit
        def kernel(out, n):
            color = choose(Color, n)
            size = Size.small if n == 1 else Size.large
            out[0], out[1], out[2] = color == Color.red, color is not Color.blue, color.value
            out[3], out[4] = color == Shade.red, color in (Color.green, Color.blue)
            out[5], out[6], out[7] = size + 1, size is Size.large, size.value
            out[8], out[9] = Color(n) is color, size == 2
    """
    out = np.zeros(10, np.int64)
    kjit.run(source, out, 1, opt=opt)
    assert out.tolist() == [1, 1, 1, 0, 0, 3, 0, 2, 1, 1]
    kjit.run(source, out, 11, opt=opt)
    assert out.tolist() == [0, 0, 11, 0, 1, 9, 1, 8, 1, 0]
    assert "ValueError" in kjit.run_error(source, out, 2, opt=opt).message


def test_vectors(kjit, opt):
    source = """
        @cuda.jit
        def kernel(out, x):
            pair = cuda.uchar2(x, 257)
            four = cuda.float32x4(0.1, pair, x)
            if x < 0:
                four = cuda.float4(0, 0, 0, 0)
            out[0], out[1], out[2], out[3] = four.x, four.y, four.z, four.w
    """
    out = np.zeros(4)
    kjit.run(source, out, 2.5, opt=opt)
    assert out.tolist() == [np.float32(0.1), 2, 1, 2.5]


def test_pointers(kjit, opt):
    source = """
        import cffi
        from numba import carray, cuda, farray, float32, types
        ffi = cffi.FFI()

        @cuda.jit("float32(CPointer(float32), voidptr)", device=True)
        def corner(typed, raw):
            return typed[-1] + carray(raw, (2, 2), float32)[1, 0]

        @cuda.jit
        def kernel(a, out):
            p = ffi.from_buffer(a[1:])
            p[0] = 10
            p[1] += 20
            out[0] = corner(p, p)
            out[1], out[2] = carray(p, (2, 2))[0, 1], farray(p, (2, 2))[0, 1]
            out[3] = p.data - a.ctypes.data
    """
    a, out = np.arange(1, 6, dtype=np.float32), np.zeros(4)
    kjit.run(source, a, out, opt=opt)
    assert (a.tolist(), out.tolist()) == ([1, 10, 23, 4, 5], [5, 23, 4, 4])


def test_the_command_fills_declared_tuples_in_order(kjit):
    source = """
        @cuda.jit("void(Tuple((float64[:], UniTuple(float32, 2))), none, int64)")
        def kernel(work, nothing, n):
            out, (x, y) = work
            out[0] = x * y + n + (nothing is None)
    """
    out = np.zeros(1)
    kjit.run(source, out, 2, 3.5, 10)
    assert out[0] == 18


def test_the_command_passes_no_pointer(kjit):
    source = "@cuda.jit('void(CPointer(int32))')\ndef kernel(p):\n    p[0] = 1\n"
    assert "cannot pass a pointer" in kjit.run_error(source, 4096).message


def test_the_parameter_list_is_flattened(kjit):
    sig = (
        "void(Tuple((int8, Tuple(()), float32[::1])), none, CPointer(int16), "
        "dtype([('a', 'f4')]), float32x2, EnumMember('E', int32))"
    )
    source = """
        @cuda.jit
        def kernel(t, nothing, p, record, v, e):
            if t[0] < 0:
                raise ValueError
            record.a = p[t[0]] + v.y + e.value + t[2][0]
    """
    ptx = kjit.compile(source, sig)
    header = re.search(r"\.entry kernel\((.*?)\)", ptx, re.DOTALL)[1]
    widths = [int(width) for width in re.findall(r"\.param \.[a-z](\d+)", header)]
    assert widths == [8, *[64] * 7, 64, 64, 32, 32, 32]
    assert kjit.assemble(ptx)


def test_alignment(kjit, opt):
    source = """
        @cuda.jit
        def kernel(out):
            out[0] = cuda.shared.array(3, int8).ctypes.data % 1
            out[1] = cuda.shared.array(3, int8, alignment=256).ctypes.data % 256
            out[2] = cuda.shared.array(0, int8, alignment=1024).ctypes.data % 1024
            out[3] = cuda.local.array(3, int8).ctypes.data % 1
            out[4] = cuda.local.array(3, int8, 128).ctypes.data % 128
    """
    out = np.ones(5, np.uint64)
    kjit.run(source, out, shared=8, opt=opt)
    assert not out.any()
    ptx = kjit.compile(source, "void(uint64[::1])", opt=0)
    assert {".shared .align 256", ".shared .align 1024", ".local .align 128"} <= set(
        re.findall(r"\.\w+ \.align \d+", ptx)
    )


@pytest.mark.parametrize(
    ("statement", "name", "words"),
    [
        ("ORIGIN.w", "unknown-attribute", "has no field 'w'"),
        ("ORIGIN.x = 1", "not-assignable", "attribute of Point"),
        ("Point(1)", "missing-argument", "'y'"),
        ("Color.rde", "unknown-attribute", "has no member 'rde'"),
        ("Color(5)", "bad-argument", "no member with this value"),
        ("a[0] = Color.red", "bad-assignment", "a member of"),
        ("Color.red < Color.blue", "bad-operands", "a member of"),
        ("(Color.red if a[0] else Shade.red).value", "type-conflict", "Shade"),
        ("cuda.int3(1, 2)", "bad-argument", "takes 3 numbers"),
        ("cuda.carray(a, 1)", "bad-argument", "a pointer"),
        ("cuda.carray(a.ctypes, 1, int8)", "bad-argument", "the type that the pointer has"),
        ("cuda.local.array(1, int8, alignment=24)", "bad-alignment", "power of two"),
        ("cuda.shared.array(1, int8, alignment=a[0])", "bad-argument", "constant integer"),
    ],
)
def test_refusals(kjit, statement, name, words):
    source = f"{CLASSES}\n        @cuda.jit\n        def kernel(a):\n            {statement}\n"
    error = kjit.compile_error(source, "void(int64[:])")
    assert (error.name, error.source) == (name, statement)
    assert words in error.message
