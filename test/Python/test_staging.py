"""A kernel does to a NumPy argument what the plain function would."""

import _thread
import threading
import time

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

from kjit import _native, cuda, errors

PACKED = np.dtype([("id", "i1"), ("x", "f8"), ("y", "f8"), ("v", "f8", 3), ("w", "f8", 3)])


def agrees(kernel, memory, views):
    """`views` gives the arguments, from a copy of `memory`."""
    expected, actual = memory.copy(), memory.copy()
    kernel.py_func(*views(expected))
    kernel[1, 1](*views(actual))
    assert_array_equal(actual, expected)
    assert actual.tobytes() != memory.tobytes()


def table():
    records = np.zeros(6, PACKED)
    for number, name in enumerate(PACKED.names):
        records[name] = np.arange(records[name].size).reshape(records[name].shape) + 10 * number
    return records


@cuda.jit
def add(out, values):
    for i in range(len(out)):
        out[i] += values[i] + 1


@cuda.jit
def write_through_copies_or_views(a):
    np.ascontiguousarray(a)[0, 0] += 100
    a.ravel()[1] += 200
    a.reshape(-1)[2] += 400
    a[0].ravel()[0] += 800
    a[-1, -1] += 1


@cuda.jit
def read_strides(a, out):
    out[0], out[1] = a.strides


VIEWS = [np.s_[:, ::2], np.s_[::2], np.s_[:, 1:3], np.s_[::-1, ::-3], np.s_[::2, ::2]]


@pytest.mark.parametrize("key", VIEWS)
def test_a_strided_argument_is_copied_where_numpy_copies(key):
    agrees(write_through_copies_or_views, np.arange(24.0).reshape(4, 6), lambda a: [a[key]])


@pytest.mark.parametrize("wrap", [np.asarray, cuda.In, cuda.Out, cuda.InOut])
@pytest.mark.parametrize("key", VIEWS)
def test_a_strided_argument_keeps_its_strides(key, wrap):
    view, out = np.zeros((4, 6))[key], np.zeros(2, int)
    read_strides[1, 1](wrap(view), out)
    assert tuple(out) == view.strides


@pytest.mark.parametrize(
    "views",
    [
        lambda a: [as_strided(a, (4,), (0,)), np.arange(4.0)],
        lambda a: [as_strided(a, (3, 2), (0, 160)), np.ones((3, 2))],
        lambda a: [as_strided(a, (3, 2), (80, 80)), np.ones((3, 2))],
        lambda a: [a[::10], np.broadcast_to(a[10], 4)],
        lambda a: [a[1:4], np.broadcast_to(a[2:3], 3)],
    ],
)
def test_elements_that_are_the_same_stay_so(views):
    agrees(add, np.arange(40.0), views)


@pytest.mark.parametrize(
    "views",
    [
        lambda t: [t["x"], t["y"]],
        lambda t: [t["x"], t["id"]],
        lambda t: [t["x"], t["x"]],
        lambda t: [t["x"][1:], t["x"][:-1]],
        lambda t: [t["x"][::-2], t["x"][1:4]],
        lambda t: [t["v"], t["w"]],
        lambda t: [t["v"][1:, 0], t["v"][:-1, 0]],
        lambda t: [t["v"][1:], t["v"][:-1, 1]],
        lambda t: [t.view("u1")[1:41].view("f8")[1:], t.view("u1")[1:41].view("f8")],
    ],
)
def test_fields_of_packed_records(views):
    agrees(add, table(), views)


def test_a_packed_field_is_still_strided():
    agrees(write_through_copies_or_views, table(), lambda t: [t["v"]])


def test_a_packed_field_whose_rows_happen_to_be_aligned():
    records = np.zeros((3, 8), [("id", "i1"), ("x", "f8")])
    agrees(write_through_copies_or_views, records, lambda t: [t["x"][:, ::3]])


def test_views_that_no_copy_can_align_are_refused():
    raw = np.zeros(40, np.uint8)
    with pytest.raises(errors.NumbaError, match="misaligned"):
        add[1, 1](raw[:32].view("f8"), raw[1:33].view("f8"))


def test_in_gives_the_kernel_a_copy_of_its_own():
    memory = np.arange(6.0)
    add[1, 1](memory[::-2], cuda.In(memory[1::2]))
    add[1, 1](cuda.In(memory[::2]), memory)
    assert memory.tolist() == [0, 7, 2, 7, 4, 7]


@cuda.jit
def take_turns(a, b):
    a[1] = 1
    b[-1] = a[1] + b[-3] + 1
    a[0] = a[-1] + 1


@pytest.mark.parametrize("make", [cuda.mapped_array, cuda.managed_array])
def test_a_plain_view_of_memory_that_is_passed_as_a_device_array(make):
    shared = make(4)
    shared[:] = 0
    take_turns[1, 1](np.asarray(shared), shared[1:])
    assert shared.tolist() == [4, 1, 0, 3]


def test_an_array_that_is_mapped_and_passed_or_captured():
    host = np.zeros(4)
    with cuda.mapped(host) as device:
        take_turns[1, 1](device, host)
        assert host.tolist() == [4, 1, 0, 3]

        @cuda.jit
        def captures(a):
            device[2] = 7
            a[0] = a[1]

        captures[1, 1](host[::2])
    assert host.tolist() == [7, 1, 7, 3]


def test_what_a_kernel_wrote_before_it_raised_comes_back():
    @cuda.jit
    def give_up(dense, sparse):
        dense[0] = sparse[1] = 5
        raise KeyError("enough")

    dense, memory = np.zeros(2), np.zeros(4)
    with pytest.raises(KeyError, match="enough"):
        give_up[1, 1](dense, memory[::2])
    assert (dense.tolist(), memory.tolist()) == ([5, 0], [0, 0, 5, 0])


def test_what_a_kernel_wrote_before_an_interrupt_comes_back():
    if not _native.is_cpu():
        pytest.skip("nothing stops a kernel on a GPU")

    @cuda.jit
    def endless(counts, started):
        counts[0] = 5
        cuda.atomic.exch(started, 0, 1)
        while counts[1] >= 0:
            counts[1] = (counts[1] + 1) & 7

    def interrupt():
        while not started[0]:
            time.sleep(0.01)
        _thread.interrupt_main()

    counts, started = np.zeros(2, int), cuda.mapped_array(1, int)
    started[0] = 0
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        endless[1, 1](counts, started)
    assert counts[0] == 5


def test_handles_can_be_released_after_the_kernel_raised():
    @cuda.jit
    def keep(handles):
        handles[cuda.grid(1)] = cuda.heap.keep(np.zeros(1000))
        if cuda.grid(1) == 3:
            raise ValueError("three")

    handles, before = np.zeros(8, np.int64), cuda.heap.bytes_in_use()
    with pytest.raises(ValueError, match="three"):
        keep[1, 8](handles)
    cuda.heap.release(handles)
    assert cuda.heap.bytes_in_use() == before
