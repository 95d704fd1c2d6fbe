"""Threads that can never go on are an error on the CPU device, checked or not."""

import textwrap

import numpy as np
import pytest

from harness import DEVICE

pytestmark = pytest.mark.skipif(DEVICE != "cpu", reason="a GPU would hang")

PREAMBLE = """
@cuda.jit(device=True)
def try_lock(lock):
    return cuda.atomic.cas(lock, 1, 0, 1) == 0

@cuda.jit
def k(flag):
    t = cuda.threadIdx.x
"""


def run(kjit, body, **options):
    flag = np.zeros(2, np.int32)
    source = PREAMBLE + textwrap.indent(textwrap.dedent(body), "    ")
    return kjit.run(source, flag, **{"block": 64} | options), flag


@pytest.mark.parametrize(
    ("test", "opt"), [("flag[0] == 0", 3), ("cuda.atomic.add(flag, 0, 0) == 0", 0)]
)
@pytest.mark.slow
def test_one_spins_while_the_others_wait_at_a_barrier(kjit, test, opt):
    body = f"""
        spins = 0
        if t == 5:
            while {test}:
                spins += 1
        cuda.syncthreads()
        flag[0] = spins + 1
    """
    result, _ = run(kjit, body, grid=1000, opt=opt, status=1)
    assert (result.error.name, result.error.source) == ("deadlock", f"while {test}:")
    assert "thread (5, 0, 0) of block (0, 0, 0) waits for memory" in result.error.message
    assert "others wait here\n" + " " * 4 + "cuda.syncthreads()" in result.stderr


def test_a_lock_is_held_across_a_barrier(kjit):
    body = """
        delay = 8
        while not try_lock(flag):
            cuda.nanosleep(delay)
            if delay < 256:
                delay *= 2
        cuda.syncthreads()
        cuda.atomic.exch(flag, 1, 0)
    """
    result, _ = run(kjit, body, opt=0, status=1)
    assert (result.error.name, result.error.source) == ("deadlock", "while not try_lock(flag):")
    assert "thread (0, 0, 0) of block (0, 0, 0) waits here" in result.stderr


@pytest.mark.slow
def test_one_block_spins_while_the_others_wait_for_the_grid(kjit):
    body = """
        if cuda.blockIdx.x == 3 and t == 0:
            while cuda.ldcv(flag, 0) == 0:
                pass
        cuda.cg.this_grid().sync()
        flag[0] = 1
    """
    result, _ = run(kjit, body, grid=8, status=1)
    assert (result.error.name, result.error.source) == (
        "deadlock",
        "while cuda.ldcv(flag, 0) == 0:",
    )
    assert "and 510 others wait here\n    cuda.cg.this_grid().sync()" in result.stderr


def test_a_mask_that_cannot_be_met(kjit, opt):
    body = """
        if t % 32 < 16:
            flag[0] = cuda.shfl_sync(0xFFFFFFFF, t, 0)
        cuda.syncthreads()
    """
    result, _ = run(kjit, body, opt=opt, status=1)
    assert result.error.name == "deadlock"
    assert "shfl_sync" in result.error.source
    assert "(16, 0, 0) of block (0, 0, 0) and 15 others wait here\n    cuda.sync" in result.stderr


def test_the_error_that_caused_the_wait_is_the_one_raised(kjit):
    body = """
        if t == 63:
            raise ValueError("no flag")
        while cuda.atomic.add(flag, 0, 0) == 0:
            pass
    """
    assert run(kjit, body, status=1)[0].error.message.startswith("ValueError: no flag")


def test_a_plain_read_can_wait_for_a_later_block(kjit, opt):
    body = """
        if cuda.grid(1) == 0:
            while flag[0] == 0:
                pass
            flag[1] = flag[0] + 1
        elif cuda.grid(1) == cuda.gridsize(1) - 1:
            flag[0] = 6
    """
    assert run(kjit, body, grid=5, opt=opt)[1].tolist() == [6, 7]


@pytest.mark.slow
def test_others_may_wait_long_for_a_thread_that_works(kjit):
    """It outlasts the time for which a stuck launch is watched."""
    body = """
        if t == 0:
            end = cuda.clock64() + 2_500_000_000
            while cuda.clock64() < end:
                cuda.nanosleep(1)
            cuda.atomic.exch(flag, 0, 1)
        while cuda.atomic.add(flag, 0, 0) == 0:
            pass
        cuda.atomic.add(flag, 1, 1)
    """
    assert run(kjit, body)[1].tolist() == [1, 64]
