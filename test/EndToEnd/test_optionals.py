"""Values that are None on only some paths."""

import numpy as np
import pytest
from oracle import agrees


def test_tests_and_narrowing(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def find(a, wanted):
            for i in range(len(a)):
                if a[i] == wanted:
                    return i

        @cuda.jit(device=True)
        def or_minus_one(x):
            return -1 if x is None else x

        @cuda.jit
        def k(log, a):
            best = None
            for wanted in range(6):
                at = find(a, wanted)
                find(a, 99)
                put(log, or_minus_one(at))
                put(log, (at is None) + 2 * (at is not None) + 4 * (at == None) + 8 * (None != at))
                put(log, (at == 0) + 2 * (at != 1) + 4 * (at in (None, 2)) + 8 * (at in range(2)))
                put(log, (not at) + 2 * bool(at) + 4 * (at == find(a, 5 - wanted)))
                put(log, at or 50)
                put(log, or_minus_one(at and 7))
                put(log, isinstance(at, int) + 2 * isinstance(at, type(None)))
                if at is not None and a[at] > 1:
                    put(log, a[at:].size)
                if (again := find(a, wanted + 1)) is not None:
                    put(log, again * 10)
                pair = (at, 3) if wanted % 2 else None
                if pair:
                    first, second = pair
                    put(log, or_minus_one(first) + second)
                if at is None:
                    at = 0.5
                if best is None or at > best:
                    best = at
                put(log, best)
            while best is not None:
                best = best - 1 if best > 1 else None
                put(log, or_minus_one(best))
    """
    agrees(kjit, opt, source, np.array([4, 1, 2, 2]), log=np.float64)


def test_optional_arrays_keep_their_owners(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def maybe_new(n):
            if n % 3:
                return np.full(n, n)[1:]
            return None

        @cuda.jit
        def k(log, a):
            previous = None
            for n in range(len(a)):
                current = maybe_new(n) if n != 4 else a
                if previous is not None:
                    show(log, previous)
                if n % 3:
                    put(log, current.sum() + len(current))
                    current[:] = 2
                previous = current
    """
    agrees(kjit, opt, source, np.arange(9))


@pytest.mark.parametrize(
    "use",
    [
        "a[1] = x + 1",
        "a[1] = x",
        "a[x, ...] = 1",
        "a[1] = abs(x) < 3",
        "view[1] = 1",
        "p, q = view",
    ],
)
def test_using_none_raises(kjit, use):
    source = f"""
        @cuda.jit
        def k(a):
            x = 1 if a[0] else None
            view = np.ones(2) if a[0] else None
            {use}
    """
    a = np.zeros(2)
    error = kjit.run_error(source, a)
    assert error.source == use and a.tolist() == [0, 0]
    assert error.message.startswith("TypeError: expected ") and ", got None" in error.message
