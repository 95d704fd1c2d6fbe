"""Iteration, generator expressions, isinstance and the rest of Python's own."""

import itertools

import numpy as np
import pytest
from oracle import agrees


def test_unrolled_loops(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a, m):
            for item in (a, 2.5, m, None, (1, a[0]), "text"):
                if item is None:
                    continue
                if isinstance(item, np.ndarray):
                    total = 0
                    for part in item:
                        total += part.sum() if hasattr(item, "ndim") and item.ndim > 1 else part
                    put(log, total)
                elif isinstance(item, (tuple, str)):
                    put(log, isinstance(item, str))
                else:
                    put(log, item)
            for stop in range(4):
                for i, (x, y) in enumerate(zip(reversed((1, 2.5, a[1])), a[:stop])):
                    put(log, i + x * y)
                    if x == 2.5 and stop == 2:
                        break
                else:
                    put(log, -1)
            mixed = (a[2], m[0, 1], a)
            for i in literal_unroll(range(2)):
                put(log, mixed[i] + cuda.local.array(i + 1, np.int8).size)
            arrays = (a, a[2:], a[:1])
            for array in arrays:
                put(log, len(array) + arrays[array[0] % 3][-1])
            for x in [3, a[1]]:
                put(log, x in [1, 2] or x not in {3, 4})
            first, *middle, last = mixed + (7,)
            [p, q] = [first, last]
            put(log, p + q + len(middle) + len((*range(3), *middle)))
    """
    agrees(kjit, opt, source, np.arange(4), np.arange(6.0).reshape(2, 3), log=np.float64)


def test_iterators_remember_their_place(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def skip(iterator, n):
            for _ in range(n):
                next(iterator)
            return iterator

        @cuda.jit
        def k(log, a):
            pairs = same = enumerate(zip(a, reversed(a)), 10)
            for i, (x, y) in pairs:
                put(log, i + x * y)
                if x == 2:
                    break
            put(log, next(same)[0])
            for i, _ in skip(pairs, 1):
                put(log, i)
            put(log, next(pairs, None) is None)

            items = iter(a)
            for x, y in zip(items, items):
                put(log, x * 10 + y)
            put(log, next(items, -1))
            items = iter(range(9))
            for x, _ in zip(items, (1, 2.5)):
                put(log, x)
            for i, x in enumerate(items):
                put(log, i + x * next(items, 0))
            x, y = iter(a[:2])
            put(log, x + y)

            old = iter(a)
            for n in range(3):
                new = iter(a[n:])
                put(log, next(old) * 10 + next(new))
                old = new
    """
    agrees(kjit, opt, source, np.arange(7))


def test_folds_and_generator_expressions(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a, m):
            x = 100
            for n in range(len(a) + 1):
                part = a[:n]
                put(log, sum(part) + sum(range(n), 0.5) + sum((n, 1.5)))
                put(log, any(part) + 2 * all(part) + 4 * any(x > 4 for x in part))
                put(log, all(put(log, x) or x < 5 for x in part))
                put(log, sum(x * y for x in part if x % 2 if x for y in range(x) if y != n))
                put(log, min(part, default=-1) + max((-x for x in part), default=0.5))
                put(log, min(range(n + 1), key=lambda i: abs(a[i % 4] - n)))
                put(log, next((i for i, x in enumerate(part) if x > 2), -1))
                put(log, sum(max(row) for row in m[: n % 3]) + sum([x for x in part]))
            put(log, x + max(3, -4, key=abs) + max(a) + min(m[0]))
            put(log, any((hit := x) > 2 for x in a) and hit)
            squares = tuple(a[i] * i for i in range(4) if i != 1)
            put(log, len(squares) + squares[2] + len(tuple(zip(squares, range(2)))))
            put(log, cuda.local.array(tuple(n + 1 for n in range(2)), np.int8).size)
    """
    agrees(kjit, opt, source, np.array([0, 5, 2, 3]), np.arange(6.0).reshape(2, 3), log=np.float64)


def test_range_objects(kjit, opt):
    source = """
        @cuda.jit
        def k(log, cases):
            for start, stop, step in cases:
                steps = range(start, stop, step)
                put(log, steps.start + 3 * steps.stop == start + 3 * stop and steps.step == step)
                for x in range(-4, 5):
                    put(log, (x in steps) + 2 * (x / 2 not in steps))
    """
    cases = itertools.product((-3, 0, 2), (-3, 0, 4), (1, -1, 2, -3))
    agrees(kjit, opt, source, np.array(list(cases)))


def test_range_bounds_of_other_types(kjit):
    source = """
        @cuda.jit
        def k(out, low, high, x):
            out[0] = len(range(low, high))
            for i in range(-x, math.ceil(x)):
                out[1] += i + 10
            out[2] = high - 1 in range(low, high)
    """
    out = np.zeros(3, np.int64)
    kjit.run(source, out, np.int32(-2), np.uint64(2**40), 2.5)
    assert out.tolist() == [2**40 + 2, 50, 1]


def test_classes_and_attributes(kjit):
    source = """
        @cuda.jit(device=True)
        def describe(x):
            if isinstance(x, tuple):
                return 1000 * describe(x[0])
            if hasattr(x, "shape") and type(x) is np.ndarray:
                return getattr(x, "size") + getattr(x, "missing", 20)
            if type(x) in (int, float):
                return 1 + isinstance(x, float)
            return 3 + isinstance(x, np.integer) + 2 * isinstance(x, (np.float32, complex))

        @cuda.jit
        def k(log, a, i, f):
            for x in (1, 2.0, i, f, (a, None), 1j):
                put(log, describe(x))
            put(log, type(i)(f) + callable(describe) + callable(i) + (describe is describe))
    """
    agrees(kjit, 3, source, np.arange(3), np.int16(2), np.float32(3.5))


def test_match(kjit, opt):
    source = """
        LIMIT = 4

        @cuda.jit
        def k(log, a):
            for n in a:
                match n if n else None:
                    case None:
                        put(log, -1)
                    case 1 | 3 as odd:
                        put(log, odd)
                    case big if big > LIMIT:
                        continue
                match (not n % 2, n, 7):
                    case (_, _):
                        put(log, -2)
                    case (True, 2, *rest):
                        put(log, len(rest))
                    case (False, *_, last):
                        put(log, last)
                    case _:
                        put(log, 99)
    """
    agrees(kjit, opt, source, np.arange(7))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("a[0] = max(a[:0])", "ValueError: max() arg is an empty sequence"),
        ("a[0] = next(x for x in a if x)", "StopIteration"),
        ("x, y = iter(a)", "ValueError: too many values to unpack (expected 2)"),
        ("error = OSError(a[0], (1, None)); raise error from None", "OSError: 0, (1, None)"),
        ("assert a[0], f'{a[1] or None} of {len(a)}'", "AssertionError: None of 3"),
    ],
)
def test_errors_name_their_line(kjit, statement, message):
    source = f"""
        @cuda.jit
        def k(a):
            {statement}
    """
    error = kjit.run_error(source, np.zeros(3, np.int64))
    assert error.source == statement and error.message.startswith(message)


def test_an_unassigned_variable_on_one_side_of_a_branch(kjit):
    source = """
        @cuda.jit
        def k(a):
            if a[0]:
                c = 1
            else:
                c += 1
            a[0] = c + 5
    """
    a = np.ones(1)
    assert [warning.name for warning in kjit.run(source, a).warnings] == ["unbound-variable"]
    assert a[0] == 6
    assert kjit.run_error(source, np.zeros(1)).message.startswith("UnboundLocalError: 'c'")


def test_print(kjit):
    source = """
        @cuda.jit
        def k(a):
            maybe = a[1] if a[0] else None
            print(cuda.blockDim, maybe, (a[2] or None, maybe), f"n={len(a)}", flush=True)
            print(*tuple(a[i] for i in range(40)), sep=",")
    """
    lines = kjit.run(source, np.arange(40)).stdout.splitlines()
    assert lines[:2] == ["(1, 1, 1) None (2, None) n=40", ",".join(map(str, range(40)))]
