"""The barrier of a whole grid, and blocks that wait for each other."""

import numpy as np
import pytest

from harness import DEVICE

# Each round, every thread adds one to what a thread at the far end of the grid had.
ROUNDS = """
    @cuda.jit(device=True)
    def finish_round(group):
        group.sync()

    @cuda.jit
    def k(rows, last_round, fails):
        group = cuda.cg.this_grid()
        x, y = cuda.grid(2)
        i = y * cuda.gridsize(2)[0] + x
        for row in range(1, len(rows)):
            if row > last_round[i]:
                if fails:
                    raise ValueError("early")
                return
            rows[row, i] = rows[row - 1, -1 - i] + 1
            finish_round(group)
"""


def expected_rows(last_round, count):
    rows = np.zeros((count, last_round.size), np.int64)
    for row in range(1, count):
        rows[row] = np.where(row <= last_round, rows[row - 1, ::-1] + 1, 0)
    return rows


@pytest.mark.parametrize(("grid", "block"), [((1, 1), (1, 1)), ((7, 3), (10, 5))])
def test_a_barrier_spans_the_grid(kjit, opt, grid, block):
    last_round = np.full(np.prod(grid + block), 99)
    rows = np.zeros((20, last_round.size), np.int64)
    kjit.run(ROUNDS, rows, last_round, False, grid=grid, block=block, opt=opt)
    assert (rows == np.arange(20)[:, None]).all()


def staggered_ends():
    """Whole blocks and warps end early, and so do first threads and single lanes."""
    last_round = np.random.default_rng(3).integers(0, 24, (12, 96))
    last_round[0], last_round[5], last_round[7, :32] = 0, 4, 2
    last_round[8:, 0] = 1
    return last_round.ravel()


def test_no_barrier_waits_for_a_thread_that_returned(kjit, opt):
    last_round = staggered_ends()
    rows = np.zeros((20, last_round.size), np.int64)
    kjit.run(ROUNDS, rows, last_round, False, grid=12, block=96, opt=opt)
    assert (rows == expected_rows(last_round, 20)).all()


def test_no_barrier_waits_for_a_thread_that_failed(kjit, opt):
    last_round = staggered_ends()
    rows = np.zeros((20, last_round.size), np.int64)
    error = kjit.run_error(ROUNDS, rows, last_round, True, grid=12, block=96, opt=opt)
    assert "ValueError: early" in error.message


def test_a_grid_that_cannot_be_alive_at_once(kjit):
    rows = np.zeros((1, 1), np.int64)
    error = kjit.run_error(ROUNDS, rows, rows[0], False, grid=100_000, block=256)
    assert error.name == "cooperative-grid-too-large"
    assert "100000 blocks" in error.message


@pytest.mark.parametrize("arch", ["sm_60", "sm_90"])
def test_the_ptx_needs_no_library(kjit, arch):
    ptx = kjit.compile(ROUNDS, "void(int64[:, :], int64[:], boolean)", arch=arch)
    assert "%envreg1" in ptx
    assert ".extern .func" not in ptx


def test_only_the_kernel_with_the_barrier_is_changed(kjit):
    source = """
        @cuda.jit("void()")
        def waits():
            cuda.cg.this_grid().sync()

        @cuda.jit("void()")
        def other():
            cuda.syncthreads()
    """
    entries = {text.split("(")[0]: text for text in kjit.compile(source).split(".entry ")}
    assert "envreg" in entries["waits"]
    assert "envreg" not in entries["other"]


@pytest.mark.parametrize(
    "poll",
    [
        "cuda.atomic.add(done, b + 1, 0)",
        "cuda.ldcv(done, b + 1)",
        "done[b + 1]; cuda.threadfence()",
    ],
)
def test_a_block_waits_for_a_later_one(kjit, opt, poll):
    source = f"""
        @cuda.jit
        def k(done):
            b = cuda.blockIdx.x
            after = 0
            while b + 1 < cuda.gridDim.x and after == 0:
                after = {poll}
            cuda.atomic.exch(done, b, after + 1)
    """
    done = np.zeros(40, np.int32)
    kjit.run(source, done, grid=40, opt=opt)
    assert done.tolist() == list(range(40, 0, -1))


@pytest.mark.skipif(DEVICE != "cpu", reason="a GPU would hang")
def test_a_deadlock_in_one_block_ends_the_launch(kjit):
    source = """
        @cuda.jit
        def k():
            if cuda.grid(1) == 0:
                cuda.syncwarp()
            cuda.cg.this_grid().sync()
    """
    assert kjit.run_error(source, grid=8, block=32).name == "deadlock"
