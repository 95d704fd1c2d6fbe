"""Functions that call themselves, or each other."""

import textwrap

import numpy as np
import pytest
from oracle import LOGGING, agrees

from harness import DEVICE

SOURCE = """
    @cuda.jit("int64(int64)", device=True)
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    @cuda.jit(device=True)
    def halve(x, n):
        if n > 0:
            return halve(x / 2, n - 1) + 1
        return x

    @cuda.jit(device=True)
    def is_even(n):
        return n == 0 or is_odd(n - 1)

    @cuda.jit(device=True)
    def is_odd(n):
        if n < 0:
            raise ValueError(f"{n} is negative")
        return n != 0 and is_even(n - 1)

    @cuda.jit(device=True)
    def search(a, wanted):
        if len(a) == 0:
            return None
        middle = len(a) // 2
        if a[middle] == wanted:
            return a[middle:]
        return search(a[:middle] if wanted < a[middle] else a[middle + 1 :], wanted)

    @cuda.jit(device=True)
    def reverse(a):
        if len(a) > 1:
            ends = cuda.local.array(2, np.int64)
            ends[0], ends[1] = a[0], a[-1]
            reverse(a[1:-1])
            a[-1], a[0] = ends

    @cuda.jit(device=True)
    def total(items):
        return items[0] + total(items[1:]) if len(items) else 0

    @cuda.jit(device=True)
    def repeat(f, x, n):
        return x if n == 0 else repeat(f, f(x), n - 1)

    @cuda.jit
    def k(log, a):
        for n in a:
            put(log, fib(n))
            put(log, halve(n, n))
            put(log, is_odd(n) + 2 * is_even(n))
            found = search(a, n + 1)
            put(log, -1 if found is None else len(found))
            put(log, repeat(lambda x: x * n + 1, 0, 3))
        put(log, total((a[1], 2.5, True)))
        reverse(a)
"""


def test_results(kjit, opt):
    agrees(kjit, opt, SOURCE, np.array([0, 1, 2, 4, 5]), log=np.float64)


@pytest.mark.parametrize("arch", ["sm_75", "sm_90"])
def test_it_assembles(kjit, arch):
    source = LOGGING + textwrap.dedent(SOURCE)
    assert kjit.assemble(
        kjit.compile(source, "void(float64[::1], int64[::1])", kernel="k", arch=arch)
    )


OWNERS = """
    @cuda.jit(device=True)
    def grow(n, stop):
        if n == stop:
            raise KeyError(n)
        mine = np.full(n + 1, n)
        if n > 0:
            mine[1:] += shrink(n, stop)
        return mine

    @cuda.jit(device=True)
    def shrink(n, stop):
        return grow(n - 1, stop)[::-1]

    @cuda.jit
    def k(log, stop):
        show(log, grow(3, stop))
"""


def test_owners_are_released_on_return_and_on_error(kjit, opt):
    agrees(kjit, opt, OWNERS, -1)
    source = OWNERS.replace("show(log, grow(3, stop))", "log[:4] = grow(3, stop)")
    result = kjit.run(source, np.zeros(4), 1, opt=opt, status=1)
    assert result.error.message.startswith("KeyError: 1") and result.allocations >= 2


DEEP = """
    @cuda.jit(device=True)
    def depth(a, n):
        scratch = cuda.local.array(16, np.int64)
        scratch[n % 16] = n
        return 0 if n == 0 else depth(a, n - 1) + scratch[(n + a[0]) % 16] // n

    @cuda.jit
    def k(a, n):
        {barrier}
        a[1] = depth(a, n)
"""


@pytest.mark.parametrize("barrier", ["pass", "cuda.syncthreads()"])
def test_deep_recursion_raises(kjit, opt, barrier):
    source = DEEP.format(barrier=barrier)
    a = np.zeros(2, np.int64)
    depth = 1000 if DEVICE == "cpu" else 30
    kjit.run(source, a, depth, block=2, opt=opt)
    assert a[1] == depth
    error = kjit.run_error(source, a, 10**9, block=2, opt=opt)
    assert error.message.startswith("RecursionError") and error.source == "def depth(a, n):"


@pytest.mark.skipif(DEVICE != "cuda", reason="only a GPU's stack can be sized")
def test_a_larger_stack_on_a_gpu(kjit):
    a = np.zeros(2, np.int64)
    source = DEEP.format(barrier="pass")
    kjit.run(source, a, 30, env={"KJIT_STACK_BYTES": "16384"})
    assert a[1] == 30
    for size in ("lots", "0", str(2**40)):
        assert kjit.run_error(source, a, 1, env={"KJIT_STACK_BYTES": size}).name == "stack-size"
