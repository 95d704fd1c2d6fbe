"""A ufunc repeats the launch of an earlier call only where that gives the same result."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kjit import cuda
from kjit.cuda._ufuncs.loop import Loop


@cuda.vectorize(["i1(i1, i1)", "i4(i4, i4)", "f4(f4, f4)", "f8(f8, f8)", "c16(c16, c16)"])
def minus(a, b):
    return a - b


@cuda.guvectorize(["(f8[:], f8[:], f8[:], f8[:])"], "(n),()->(n),()")
def mirror(row, factor, result, total):
    for i in range(len(row)):
        result[i] = row[-1 - i] * factor[0]
    total[0] = row.sum()


class Foreign:
    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__


def same(actual, expected):
    assert_array_equal(np.asarray(actual), expected, strict=True)


@pytest.fixture
def decisions(monkeypatch):
    """An item for each call that no plan served."""
    made, run = [], Loop.run
    monkeypatch.setattr(Loop, "run", lambda *args: made.append(None) or run(*args))
    return made


@pytest.mark.parametrize("wrap", [lambda array: array, Foreign])
def test_a_plan_takes_other_arrays_and_numbers(wrap, decisions):
    fresh = copy.copy(minus)
    for step in range(3):
        a, b = np.arange(6.0).reshape(2, 3) * step, np.int32([4, 5, step])
        x, y, out = cuda.to_device(a), cuda.to_device(b), cuda.device_array((2, 3), "f4")
        same(fresh(wrap(x), wrap(y)), a - b)
        same(fresh(step + 0.5, wrap(x)), step + 0.5 - a)
        returned = fresh(wrap(x), np.int8(step), out=wrap(out))
        same(returned.copy_to_host(), (a - step).astype("f4"))
        assert fresh(wrap(x), np.int8(7), out) is out
        same(out, (a - 7).astype("f4"))
    assert len(decisions) == 3


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_the_result_in_a_librarys_array_is_a_view_that_keeps_it(library, request, decisions):
    module, fresh = request.getfixturevalue(library), copy.copy(minus)
    views = []
    for step in range(3):
        out = module.from_dlpack(cuda.to_device(np.zeros((2, 3))))
        views.append(fresh(np.float64(step), out, out=out))
        assert out.tolist() == [[step] * 3] * 2
    watched = weakref.ref(out)
    del out
    assert watched() is not None and len(decisions) == 1
    assert vars(views[2]).keys() - {"_origin"} == vars(views[0]).keys() - {"_memory"}
    for step, view in enumerate(views):
        same(view.T[1:], np.full((2, 2), float(step)))


def test_a_gufuncs_plan_gives_all_its_outputs(decisions):
    stream, fresh = cuda.stream(), copy.copy(mirror)
    for step in range(3):
        rows = np.arange(6.0).reshape(2, 3) + step
        given = cuda.device_array((2, 3)), cuda.device_array(2)
        made = fresh(cuda.to_device(rows), step, stream=stream)
        assert made[0].stream is stream
        assert list(map(id, fresh(cuda.to_device(rows), step, out=given))) == list(map(id, given))
        for result, total in (made, given):
            same(result, rows[:, ::-1] * step)
            same(total, rows.sum(axis=1))
    assert len(decisions) == 2


NUMBERS = [1, 127, 128, 2**24 + 1, 2**31, 2**53 + 1, 2**63, 2**70, True, 2.0, 0.1, 1e300, np.nan]
NUMBERS += [1j, 2 + 0j, np.float64(0.5), np.float64(0.1), np.int64(3), np.int64(2**60 + 1)]
NUMBERS += [np.array(2, ">f4"), np.float32(2), np.True_, np.float16(3)]


@pytest.mark.parametrize(
    "ufunc", [minus, cuda.vectorize("f4(f4, f4)")(minus._function), cuda.vectorize(lambda a, b: b)]
)
@pytest.mark.parametrize("dtype", ["i1", "f4"])
def test_a_numbers_value_still_chooses_the_signature(ufunc, dtype):
    def outcome(function, array, number):
        try:
            result = np.asarray(function(array, number))
        except TypeError as error:
            return str(error)
        return result.dtype, result.tobytes()

    array = cuda.to_device(np.arange(3, dtype=dtype))
    expected = [outcome(copy.copy(ufunc), array, number) for number in NUMBERS]
    assert len(set(expected)) > 8
    for _ in range(2):
        assert [outcome(ufunc, array, number) for number in NUMBERS] == expected


def test_arrays_that_come_to_overlap_are_read_first():
    host = np.arange(400.0) ** 2
    for start in (200, 0, 200, 1, 99, 0, 1, 100):
        device, expected = cuda.to_device(host), host.copy()
        minus(device[:100], 1.0, out=device[start : start + 100])
        expected[start : start + 100] = host[:100] - 1
        same(device, expected)

    rows, other, total = cuda.to_device(host[:8]), cuda.device_array(8), cuda.device_array(())
    for out in (other, other, rows):
        same(mirror(rows, 1.0, out, total)[0], host[7::-1])


def test_layout_and_type_are_part_of_a_plan():
    host = np.arange(16.0).reshape(4, 4)
    device = cuda.to_device(host)
    views = [lambda a: a, lambda a: a.T, lambda a: a[::-1], lambda a: a[:2], lambda a: a.view("i8")]
    for view in views * 2:
        same(minus(view(device), 1.0), view(host) - 1.0)


def test_what_a_first_call_refuses_a_later_one_does_too():
    a, out = cuda.to_device(np.ones(4)), cuda.device_array(4)
    minus(a, a, out=out), minus(a, a)
    locked = Foreign(out)
    locked.__cuda_array_interface__["data"] = (out.device_ctypes_pointer.value, True)
    with pytest.raises(ValueError, match="output array is read-only"):
        minus(a, a, out=locked)
    with pytest.raises(TypeError, match="int64 cannot hold"):
        minus(a, a, out=out.view("i8"))
    with pytest.raises(TypeError, match="is not a stream"):
        minus(a, a, out=out, stream="default")
    with pytest.raises(TypeError, match="takes 2 inputs, not 1"):
        minus(a, out=(a, out))


def test_a_read_only_input_is_not_written_by_a_plan():
    @cuda.guvectorize(["(f8[:], f8[:])"], "(n)->()")
    def take(row, result):
        result[0], row[0] = row[0], 0

    first, second = cuda.to_device(np.ones(2)), cuda.to_device(np.ones(2))
    locked = Foreign(second)
    locked.__cuda_array_interface__["data"] = (second.device_ctypes_pointer.value, True)
    assert [float(take(each)) for each in (first, first, locked, locked)] == [1, 0, 1, 1]


def test_a_repeated_call_raises_what_its_kernel_does():
    inverse = cuda.vectorize("f8(f8)", debug=True)(lambda x: 1 / x)
    inverse(cuda.to_device(np.ones(2)))
    with pytest.raises(ZeroDivisionError):
        inverse(cuda.to_device(np.zeros(2)))


def test_plans_are_few_and_keep_nothing_alive():
    names = {}
    names["twice"] = twice = cuda.vectorize("f8(f8)")(eval("lambda x: 2 * x", names))
    array = cuda.to_device(np.ones(300))
    for length in range(1, 300):
        twice(array[:length])
    assert len(twice._plans) == 256
    same(pickle.loads(pickle.dumps(twice))(array), np.full(300, 2.0))
    twice(array, out=array)
    watched = weakref.ref(array), weakref.ref(twice)
    del array
    assert watched[0]() is None
    del names, twice
    gc.collect()
    assert watched[1]() is None
