"""The IndexError of an index out of range, on either device."""

import numpy as np
import pytest


def out_of_bounds(index, axis, shape):
    where = ".flat" if axis is None else f"axis {axis}"
    return f"IndexError: index {index} is out of bounds for {where} of an array of shape {shape}"


# Each statement is right for i = 0, and for the given i has one wrong index.
STATEMENTS = [
    ("out[0] = a[i, 0]", 4, (4, 0, (4, 5))),
    ("out[0] = a[0, i]", -6, (-6, 1, (4, 5))),
    ("out[0] = a[1][i]", 5, (5, 0, (5,))),
    ("out[uint64(i)] = 1", -1, (2**64 - 1, 0, (3,))),
    ("out[int8(i)] += 1", -128, (-128, 0, (3,))),
    ("out[i] = 1", 2**32, (2**32, 0, (3,))),
    ("cuda.atomic.add(a, (1, i), 1)", 5, (5, 1, (4, 5))),
    ("cuda.atomic.compare_and_swap(out[: 1 - i], 0, 1)", 1, (0, 0, (0,))),
    ("out[0] = cuda.ldcg(out, i)", 3, (3, 0, (3,))),
    ("a[None, 1:, i][:] = 0", 7, (7, 1, (4, 5))),
    ("out[0] = a[..., i].sum()", 5, (5, 1, (4, 5))),
    ("out[0] = a[::-2, 1:3].T[0, i]", 2, (2, 1, (2, 2))),
    ("out[0] = (a * 2 + 1)[i, 0]", 4, (4, 0, (4, 5))),
    ("out[0] = (a[0][np.arange(2) + i] * 2).sum()", 4, (5, 0, (5,))),
    ("out[:2] = a[None, 1, (0, i)][0]", -9, (-9, 1, (4, 5))),
    ("a[i, np.arange(2)] = 0", 4, (4, 0, (4, 5))),
    ("a.flat[i] = 0", 20, (20, None, (4, 5))),
    ("out[0] = a.take(np.arange(2) * i, 1).sum()", 5, (5, 1, (4, 5))),
    ("out[0] = np.take_along_axis(a, np.full((4, 1), i), 1).sum()", 5, (5, 1, (4, 5))),
    ("cuda.shared.array((2, 3), int32)[1, i] = 0", 3, (3, 1, (2, 3))),
    ("cuda.shared.array(0, int32)[i] = 0", 16, (16, 0, (16,))),
    ("cuda.local.array(3, int32)[i] = 0", 3, (3, 0, (3,))),
    ("out[0] = np.zeros(i + 1000, np.int64)[2 * i]", 1000, (2000, 0, (2000,))),
    ("a.reshape(2, 1, 2, 5, 1)[1, 0, i, 0, 0] = 0", 2, (2, 2, (2, 1, 2, 5, 1))),
]


@pytest.mark.parametrize(("statement", "wrong", "expected"), STATEMENTS)
def test_every_way_to_index(kjit, opt, statement, wrong, expected):
    source = f"""
        @cuda.jit
        def k(a, out, indices):
            i = indices[cuda.blockIdx.x]
            {statement}
    """
    arrays = np.zeros((4, 5), np.int64), np.zeros(3, np.int64), np.array([0, wrong, 0])
    error = kjit.run_error(source, *arrays, grid=3, shared=64, opt=opt)
    assert error.message == f"{out_of_bounds(*expected)} (block (1, 0, 0), thread (0, 0, 0))"
    assert error.source == statement


def test_only_checked_mode_minds_an_unused_read(kjit, opt):
    source = """
        @cuda.jit
        def k(a):
            unused = a[a.size]
    """
    kjit.run(source, np.zeros(3), opt=opt)
    error = kjit.run_error(source, np.zeros(3), opt=opt, env={"KJIT_CHECKED": "1"})
    assert error.message.startswith(out_of_bounds(3, 0, (3,)))


def test_the_ends_of_an_axis_are_in_bounds(kjit, opt):
    source = """
        @cuda.jit
        def k(a, out):
            i = cuda.grid(1) - 3
            out[i + 3] = a[i] + a[np.full(2, i)].sum() + a[i + 5 :].size
    """
    out = np.zeros(6, np.int64)
    kjit.run(source, np.array([10, 20, 30]), out, block=6, opt=opt)
    assert out.tolist() == [31, 60, 90, 30, 60, 90]


CALLS = """
    @cuda.jit(device=True, boundscheck={callee})
    def get(a, i):
        return a[i]

    @cuda.jit(boundscheck={kernel})
    def k(a):
        a[cuda.threadIdx.y] = get(a[:2], cuda.threadIdx.y)
"""


@pytest.mark.parametrize(("kernel", "callee"), [(True, False), (False, True), (None, None)])
def test_the_option_reaches_callees(kjit, opt, kernel, callee):
    source = CALLS.format(kernel=kernel, callee=callee)
    error = kjit.run_error(source, np.zeros(3), block=(1, 3), opt=opt)
    assert error.message == f"{out_of_bounds(2, 0, (2,))} (block (0, 0, 0), thread (0, 2, 0))"
    assert error.source == "return a[i]"


@pytest.mark.parametrize(
    ("kernel", "callee", "setting"), [(False, None, ""), (None, False, ""), (None, None, "0")]
)
def test_the_checks_can_be_turned_off(kjit, kernel, callee, setting):
    a = np.arange(3.0)
    source = CALLS.format(kernel=kernel, callee=callee)
    kjit.run(source, a, block=(1, 3), env={"KJIT_CHECKED": setting})
    assert a.tolist() == [0, 1, 2]


def test_the_flag_turns_checks_on(kjit):
    path = kjit.write(CALLS.format(kernel=False, callee=False))
    unset = {"KJIT_CHECKED": "0"}
    run = "run", path, "--kernel", "k", "--grid", 1, "--block", "1,3", "out:a.npy:float64[3]"
    kjit(*run, env=unset)
    assert "IndexError" in kjit(*run, "--checked", env=unset, status=1).error.message

    to_ptx = "compile", path, "--kernel", "k", "--sig", "void(float64[::1])", "--arch", "sm_80"
    assert "NRT_report_error" not in kjit(*to_ptx, env=unset).stdout
    assert "NRT_report_error" in kjit(*to_ptx, "--checked", env=unset).stdout


def test_code_for_other_programs_has_no_checks(kjit):
    path = kjit.write(CALLS.format(kernel=None, callee=None))
    to_ptx = "compile", path, "--kernel", "k", "--sig", "void(float64[::1])", "--arch", "sm_80"
    assert kjit(*to_ptx).stdout == kjit(*to_ptx, env={"KJIT_CHECKED": "0"}).stdout


def test_a_remark_names_each_check_in_a_loop(kjit):
    path = kjit.write("""
        @cuda.jit("void(float32[::1], int32[:, ::1], float32[::1])")
        def k(table, picks, out):
            i = cuda.grid(1)
            if i < out.size:
                out[i] = table[picks[i, 0]]
                for k in range(picks.shape[1]):
                    out[i] += table[picks[i, k]]
    """)
    remarks = kjit("compile", path, "--remarks", "--arch", "sm_80").stderr
    assert remarks.count("[checked-in-loop]") == 1
    assert "out[i] += table[picks[i, k]]" in remarks


def test_a_long_shape_assembles(kjit):
    source = """
        @cuda.jit(boundscheck=True)
        def k(a, i):
            a[i, i, i, i] = 1
    """
    ptx = kjit.compile(source, "void(float32[:, :, :, ::1], int64)")
    assert "NRT_report_long_error" in ptx
    assert kjit.assemble(ptx)


def test_a_library_function_blames_its_caller(kjit, opt):
    source = """
        from numba import cuda
        from numba.cuda.random import xoroshiro128p_uniform_float32

        @cuda.jit
        def k(states, out):
            out[0] = xoroshiro128p_uniform_float32(states, cuda.grid(1))
    """
    states = np.ones(4, np.dtype([("s0", "u8"), ("s1", "u8")], align=True))
    error = kjit.run_error(source, states, np.zeros(1), block=5, opt=opt)
    assert error.message.startswith(out_of_bounds(4, 0, (4,)))
    assert error.source.startswith("out[0] = xoroshiro")


def test_a_barrier_does_not_wait_for_the_thread_that_failed(kjit, opt):
    source = """
        @cuda.jit
        def k(a):
            tile = cuda.shared.array(64, float64)
            t = cuda.threadIdx.x
            tile[t] = a[t]
            cuda.syncthreads()
            a[t] = tile[63 - t]
    """
    error = kjit.run_error(source, np.zeros(63), block=64, opt=opt)
    assert error.message == f"{out_of_bounds(63, 0, (63,))} (block (0, 0, 0), thread (63, 0, 0))"
