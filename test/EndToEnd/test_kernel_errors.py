"""What a kernel raises, and what it says."""

import numpy as np
import pytest

CASES = [
    ("raise ValueError", "ValueError"),
    ("raise Custom('a', n)", "Custom: a, 3"),
    ("raise KeyError(f'{-n} {n / 2} {n > 0} {uint64(-n)}')", f"-3 1.5 True {2**64 - 3}"),
    ("assert n < 0, 'not negative'", "AssertionError: not negative"),
    ("a[0] = len(a[:: n - 3])", "ValueError: slice step cannot be zero"),
    ("for i in range(0, 5, n - 3): a[0] = i", "ValueError: range() arg 3 must not be zero"),
    ("a[:] = a[:n]", "ValueError: could not broadcast an axis of 3 into one of 4"),
    ("a[:n] += a", "ValueError: could not broadcast an axis of 4 into one of 3"),
    ("a[:n] = (1, 2)", "ValueError: could not broadcast a tuple of 2 into an axis of 3"),
    ("a[0] = (a + a[:n]).sum()", "ValueError: operands could not be broadcast together"),
    ("a[0] = a[n:n].max()", "ValueError: an empty array has no maximum"),
    ("a[:] = a ** int8(-n)", "ValueError: integers to negative integer powers"),
    ("a[:] = a + len(a) * 50", "OverflowError: Python integer 200 out of bounds for int8"),
    ("a[0] = np.zeros(-n).size", "ValueError: negative dimensions are not allowed, but got -3"),
    ("a[0] = np.ones(n << 50)[n]", "MemoryError"),
    ("a[0] = np.ones((n << 61, 8))[n, n]", "MemoryError"),
    ("p, q = a", "ValueError: cannot unpack 4 values into 2 targets"),
    ("p, q, r = zip(a, (1, 2))", "ValueError: cannot unpack 2 values into 3 targets"),
    ("a[0] = (1, 2, 3)[n]", "IndexError: tuple index out of range"),
]


@pytest.mark.parametrize(("statement", "message"), CASES, ids=[case[0] for case in CASES])
def test_error(kjit, opt, statement, message):
    source = f"class Custom(ValueError): pass\n@cuda.jit\ndef k(a, n):\n    {statement}\n"
    error = kjit.run_error(source, np.ones(4, np.int8), 3, opt=opt)
    assert error.source == statement
    assert message in error.message


@pytest.mark.parametrize("expression", ["1 // n", "1 % n", "1.5 / n"])
def test_debug_checks_divisors(kjit, opt, expression):
    source = f"@cuda.jit(debug=True, opt=False)\ndef k(a, n):\n    a[0] = {expression}\n"
    assert "ZeroDivisionError" in kjit.run_error(source, np.ones(1), 0, opt=opt).message


def test_checks_that_hold_change_nothing(kjit, opt):
    source = """
        @cuda.jit(debug=True, opt=False)
        def k(a, n):
            assert n > 0, "positive"
            if n > 5:
                raise ValueError("large")
            a[0] = 7 // n
            a[1:] = a[1:] // (n - 2)
    """
    a = np.full(3, 9)
    kjit.run(source, a, 2, opt=opt)
    assert a.tolist() == [3, 0, 0]


def test_no_barrier_waits_for_a_failed_thread(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def vetted(t):
            if t == 37:
                raise ValueError(t)
            return t

        @cuda.jit
        def k(out):
            t = vetted(cuda.threadIdx.x)
            for _ in range(3):
                cuda.syncthreads()
                out[t] += cuda.syncthreads_count(t > 1)
    """
    result = kjit.run(source, np.zeros(64), block=64, opt=opt, status=1)
    assert "ValueError: 37" in result.error.message
    assert "thread (37, 0, 0)" in result.stderr
