"""An index out of range raises under default settings, and no other memory changes."""

import pickle

import numpy as np
import pytest

from kjit import cuda, float32, int32


def fill(a):
    a[cuda.grid(1)] = 1


def gather(table, picks, out):
    i = cuda.grid(1)
    if i < out.size:
        for k in range(picks.shape[1]):
            out[i] += table[picks[i, k]]


def raises_at_wait(launch, *arguments):
    with pytest.raises(IndexError) as raised:
        launch(*arguments)
        cuda.synchronize()
    return str(raised.value)


def test_a_missing_guard_spares_the_neighbours():
    arrays = [cuda.to_device(np.zeros(1000)) for _ in range(8)]
    raises_at_wait(cuda.jit(fill)[4, 256], arrays[3])
    assert [a.copy_to_host().sum() for a in arrays] == [0, 0, 0, 1000, 0, 0, 0, 0]


def test_the_text_has_the_line_the_index_the_shape_and_the_thread():
    text = raises_at_wait(cuda.jit(fill)[3, 4], np.zeros(11))
    assert text.splitlines() == [
        "index 11 is out of bounds for axis 0 of an array of shape (11,)",
        f"raised in block (2, 0, 0), thread (3, 0, 0) at {__file__}:"
        f"{fill.__code__.co_firstlineno + 1}: a[cuda.grid(1)] = 1",
    ]


def test_an_index_from_the_data():
    @cuda.jit
    def count(labels, bins):
        cuda.atomic.add(bins, labels[cuda.grid(1)], 1)

    whole = cuda.to_device(np.zeros(8, np.int32))
    raises_at_wait(count[1, 3], np.array([0, 4, 1]), whole[:4])
    assert whole.copy_to_host().tolist() == [1, 1, 0, 0, 0, 0, 0, 0]


def test_the_rest_of_the_warp_goes_on_through_its_loop():
    @cuda.jit
    def fold(x, table, total, count):
        for i in range(count - 1 - cuda.grid(1), -1, -cuda.gridsize(1)):
            cuda.atomic.xor(total, 0, x[i] + np.uint32(table[x[i]]))

    count, blocks, threads = 1_005_014, 74_901, 7
    x = np.random.default_rng(0).integers(0, 1 << 16, count - 1, np.uint16)
    table, total = np.ones(1 << 16, np.float32), np.zeros(1, np.uint32)
    raises_at_wait(fold[blocks, threads], x, table, total, np.int32(count))
    # The first thread fails in its first round, and so misses its second.
    others = np.delete(x, count - 1 - blocks * threads).astype(np.uint32)
    assert total[0] == np.bitwise_xor.reduce(others + 1)


def test_a_launch_that_fitted_once_is_checked_again():
    @cuda.jit
    def shift(x, by, out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = x[i + by]

    x, out = np.arange(200.0), np.zeros(100)
    for by in (70, 80, 90, 100):
        shift[1, 128](x, by, out)
    assert out[-1] == 199
    raises_at_wait(shift[1, 128], x, 101, out)


def test_a_stray_read_that_nothing_uses_is_no_error():
    @cuda.jit
    def scale(x, out):
        i = cuda.grid(1)
        value = x[i]
        if i < out.size:
            out[i] = 2 * value

    out = np.zeros(10)
    scale[1, 32](np.ones(10), out)
    assert (out == 2).all()
    raises_at_wait(scale[1, 32], np.ones(9), out)


def test_a_gufunc_is_checked():
    @cuda.guvectorize([(float32[:], int32, float32[:])], "(n),()->()")
    def pick(row, index, out):
        out[0] = row[index]

    rows = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert pick(rows, np.array([2, 0], np.int32)).tolist() == [2, 3]
    assert "index 3 " in raises_at_wait(pick, rows, np.array([3, 0], np.int32))


def test_a_reduction_checks_its_function_but_not_its_own_loops():
    table = np.arange(4.0)
    total = cuda.reduce(lambda a, b: max(a, table[int(b)]))
    assert "index 7 " in raises_at_wait(total, np.full(10, 7.0))

    kernel = cuda.reduce(lambda a, b: a + b)._kernel(np.dtype(np.float64))
    findings = kernel[4, 256].explain(np.ones(1 << 14), np.zeros(5), 0.0, False)
    assert findings
    assert "checked-in-loop" not in [finding.name for finding in findings]


def test_the_option_survives_a_pickle():
    whole = cuda.to_device(np.zeros(4))
    unchecked = pickle.loads(pickle.dumps(cuda.jit(boundscheck=False)(fill)))
    unchecked[1, 3](whole[:2])
    assert whole.copy_to_host().tolist() == [1, 1, 1, 0]


def test_ptx_for_other_programs_has_no_checks():
    signature = "void(float32[::1], int32[:, ::1], float32[::1])"
    unchecked = cuda.jit(signature, boundscheck=False)(gather)
    assert cuda.jit(signature)(gather).inspect_asm(signature) == unchecked.inspect_asm(signature)
    assert cuda.compile_ptx(gather, signature) == cuda.compile_ptx(
        gather, signature, boundscheck=False
    )


@pytest.mark.parametrize(("rows", "count"), [(64, 1), (63, 2)])
def test_explain_names_the_checks_that_this_launch_makes_in_a_loop(rows, count):
    arguments = np.zeros(9), np.zeros((rows, 100), np.int32), np.zeros(64)
    findings = cuda.jit(gather)[1, 64].explain(*arguments)
    lines = [finding.line for finding in findings if finding.name == "checked-in-loop"]
    assert lines == [gather.__code__.co_firstlineno + 4] * count
