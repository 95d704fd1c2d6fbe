"""Inner functions, lambdas, and functions as values."""

import numpy as np
from oracle import agrees


def test_late_binding_and_defaults(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def apply(f, *args):
            return f(*args)

        @cuda.jit(device=True)
        def compose(f, g):
            return lambda x: f(g(x))

        @cuda.jit(device=True)
        def adder(n):
            def add(x):
                return x + n
            n *= 2
            return add

        @cuda.jit
        def k(log, a):
            def late(x, /, frozen=a[0], *rest, scale=2):
                return (x + frozen + offset + len(rest)) * scale

            twice = lambda x: late(late(x))
            for offset in range(3):
                a[0] += 1
                put(log, late(1) + late(1, 2, 3, 4, scale=offset))
                put(log, apply(twice, offset))
            offset = 0.5
            put(log, twice(1))
            put(log, compose(adder(a[1]), adder(10))(1))
            first, second = adder(1), adder(2)
            put(log, (first if a[1] else second)(0))

            def outer(x):
                offset = 100
                def inner(y):
                    return x + y + offset + late(0)
                return apply(inner, 1)
            put(log, outer(7))

            size = 3
            def fill():
                scratch = cuda.local.array(size, np.int64)
                scratch[:] = a[:size]
                return scratch.sum()
            put(log, fill())
            for f in (math.sqrt, abs, twice, np.float32):
                put(log, apply(f, 4.0))
    """
    agrees(kjit, opt, source, np.arange(5, 9), log=np.float64)


def test_nonlocal(kjit, opt):
    source = """
        @cuda.jit
        def k(log, a):
            count = 0
            last = None
            def visit(x):
                nonlocal count, last, unset
                if x < 0:
                    return False
                def bump(by):
                    nonlocal count
                    count += by
                bump(x)
                bump(0.25)
                last = unset = np.full(2, x)
                return True

            for x in a:
                put(log, count + visit(x) + count)
                put(log, -1 if last is None else last[1])
            put(log, unset[0])
            unset = 0

            calls = 0
            def fib(n):
                nonlocal calls
                calls += 1
                return n if n < 2 else fib(n - 1) + fib(n - 2)
            put(log, fib(a[1] + 4))
            put(log, calls)
    """
    agrees(kjit, opt, source, np.array([-1, 3, -2, 5]), log=np.float64)


def test_each_call_declares_its_own_shared_array(kjit):
    source = """
        @cuda.jit
        def k(log):
            def declare():
                return cuda.shared.array(2, np.int64)
            def declare_two():
                return declare(), declare()
            arrays = declare_two() + declare_two()
            for i, array in enumerate(arrays):
                array[0] = i
            for array in arrays:
                put(log, array[0])
    """
    agrees(kjit, 3, source)
