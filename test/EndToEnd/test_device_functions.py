"""Calls: arguments, results and specialisation."""

import numpy as np
from oracle import agrees


def test_defaults_keywords_and_stars(kjit, opt):
    source = """
        BASE = 10

        @cuda.jit(device=True)
        def digits(a, /, b=BASE - 8, *rest, c=3):
            total = a * 100 + b * 10 + c
            for extra in rest:
                total += extra * 1000
            return total

        @cuda.jit
        def k(log, n):
            put(log, digits(n))
            put(log, digits(n, c=n, b=5))
            put(log, digits(*(n, 4), 7, n + 1))
    """
    agrees(kjit, opt, source, 1)


def test_each_call_has_its_own_types(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def twice(x):
            return x + x

        @cuda.jit(device=True)
        def apply(function, x):
            return function(x)

        @cuda.jit(device=True)
        def split(x):
            if x < 0:
                return 0, (x, 0.5)
            return x / 2, (1, x)

        @cuda.jit
        def k(log, a, x):
            put(log, twice(a[1]) + twice(x) + apply(twice, x) + apply(math.floor, x))
            show(log, twice(a))
            for value in a:
                p, (q, r) = split(value)
                put(log, p + q * 10 + r * 100)
    """
    agrees(kjit, opt, source, np.array([-3, 5]), 1.25, log=float)


def test_signatures_convert_arguments_and_results(kjit, opt):
    source = """
        @cuda.jit("uint8(int32, float32[:])", device=True)
        def low_byte(n, a):
            return n + int(a[0])

        @cuda.jit(["int64(int64)", "float32(float64)"], device=True)
        def half(x):
            return x / 2

        @cuda.jit
        def k(a, x, out):
            out[0] = low_byte(x, a)
            out[1] = half(int32(x))
            out[2] = half(x)
    """
    out = np.zeros(3)
    kjit.run(source, np.array([2], "f4"), 301.9, out, opt=opt)
    assert out.tolist() == [47, 150, np.float32(150.95)]


def test_returned_views(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def lane(buffer, which):
            return buffer[which::3]

        @cuda.jit(device=True)
        def halves(a):
            return a[: len(a) // 2], a[len(a) // 2 :]

        @cuda.jit
        def k(log, buffer):
            lane(buffer, 1)[-1] = 5
            lane(lane(buffer, 0), 1)[0] = 6
            front, back = halves(buffer)
            front += back
    """
    agrees(kjit, opt, source, np.arange(8, dtype=np.int32))


def test_returned_local_arrays_stay_apart(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def filled(value, size):
            scratch = cuda.local.array(size * 2, np.int64)
            scratch[:] = value
            return scratch[1:]

        @cuda.jit(device=True)
        def passed_on(value):
            return filled(value + 1, 3)

        @cuda.jit
        def k(log, n):
            a, b, c = filled(n, 2), passed_on(n), passed_on(n + 1)
            show(log, a)
            show(log, b)
            show(log, c)
    """
    agrees(kjit, opt, source, 4)


def test_a_shared_buffer_belongs_to_a_specialisation(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def cell(like):
            return cuda.shared.array(1, np.int64)

        @cuda.jit
        def k(out, x):
            cell(out[0])[0] = 1
            cell(x)[0] = 2
            cell(len(out))[0] += 10
            out[0] = cell(7)[0]
            out[1] = cell(0.5)[0]
    """
    out = np.zeros(2, np.int64)
    kjit.run(source, out, 1.0, opt=opt)
    assert out.tolist() == [11, 2]


def test_long_call_chains_and_branches(kjit, opt):
    source = "@cuda.jit(device=True)\ndef f0(x):\n    if x == 0: return 0\n"
    source += "".join(f"    elif x == {i}: return {i * i}\n" for i in range(1, 300))
    source += "    return -1\n"
    for i in range(200):
        source += f"@cuda.jit(device=True)\ndef f{i + 1}(x): return f{i}(x) + 1\n"
    agrees(kjit, opt, source + "@cuda.jit\ndef k(log, n): put(log, f200(n))", 298)


def test_the_result_of_a_function_that_always_raises_needs_no_type(kjit, opt):
    source = """
        SUPPORTED = False

        @cuda.jit(device=True)
        def row(a):
            assert SUPPORTED, "not supported"
            return a[0]

        @cuda.jit
        def k(a, wanted):
            a[0, 0] = row(a)[1] + 1 if wanted else 7
    """
    a = np.zeros((1, 2))
    kjit.run(source, a, False, opt=opt)
    assert a[0, 0] == 7
    assert "AssertionError: not supported" in kjit.run_error(source, a, True, opt=opt).message
