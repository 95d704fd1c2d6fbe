"""A launch that fits runs with no check of an index, and one that does not is still checked."""

import sys
from pathlib import Path

import numpy as np
import pytest

from kjit import cuda

from .bounds_idioms import IDIOMS, made
from .processes import STAND_IN, run

NAME_THE_CHECKED = """
import os, pathlib, sys
from bounds_idioms import IDIOMS, made
from kjit import cuda

loaded = pathlib.Path(os.environ["STAND_IN_MODULES"])
for name in sys.argv[1:]:
    function, launch, arguments = IDIOMS[name]
    loaded.write_text("")
    cuda.jit(function)[launch](*map(made, arguments))
    assert ".entry" in loaded.read_text()
    if "NRT_report_error" in loaded.read_text():
        print(name)
"""


@pytest.mark.skipif(not STAND_IN.exists(), reason="needs a build folder")
def test_idioms_run_with_no_check(tmp_path):
    def checked_among(names, **env):
        env |= {"LD_LIBRARY_PATH": STAND_IN, "KJIT_DEVICE": "cuda", "STAND_IN_VERSION": 13000}
        env |= {"STAND_IN_MODULES": tmp_path / "loaded", "PYTHONPATH": Path(__file__).parent}
        env |= {"KJIT_OPT": None, "KJIT_CHECKED": None}
        return run(sys.executable, "-c", NAME_THE_CHECKED, *names, env=env).stdout.split()

    assert checked_among(IDIOMS, KJIT_DISABLE=None) == []
    assert checked_among(["no_guard"], KJIT_DISABLE="prove-bounds") == ["no_guard"]


def launch_and_wait(launcher, *arguments):
    launcher(*arguments)
    cuda.synchronize()


@pytest.mark.parametrize("name", IDIOMS)
def test_one_element_less_is_an_error(name):
    function, launch, arguments = IDIOMS[name]
    *others, (*outer, last) = arguments
    with pytest.raises(IndexError, match="is out of bounds for axis"):
        launch_and_wait(cuda.jit(function)[launch], *map(made, [*others, (*outer, last - 1)]))


def test_values_that_keep_changing_cause_no_compiles():
    @cuda.jit
    def add(out, x, first, y, second, z, third):
        i = cuda.grid(1)
        out[i] = x[i + first] + y[i + second] + z[i + third]

    def sweep(offsets):
        for first, second, third in offsets:
            try:
                launch_and_wait(add[1, 4], out, x, first, x, second, x, third)
                assert max(first, second, third) <= 4
            except IndexError:
                assert max(first, second, third) > 4

    out, x = cuda.device_array(4), cuda.to_device(np.ones(8))
    sweep(np.ndindex(5, 5, 5))
    assert list(add.get_variant_count().values()) == [1]
    sweep(np.ndindex(7, 7, 7))
    assert list(add.get_variant_count().values()) == [4]


@pytest.mark.parametrize("kind", [np.int32, np.uint32, np.int64, np.uint64])
def test_a_sum_that_wraps_proves_nothing(kind):
    @cuda.jit
    def mark(lead, out):
        i = kind(cuda.threadIdx.x)
        if lead >= 0 and kind(i + lead) < out.size:
            out[i] = 1

    whole = cuda.to_device(np.zeros(8))
    launch_and_wait(mark[1, 8], kind(0), whole[:4])
    with pytest.raises(IndexError):
        launch_and_wait(mark[1, 8], kind(np.iinfo(kind).max - 1), whole[:4])
    assert not whole.copy_to_host()[4:].any()


def guard_of_the_last_round(out):
    i = 0
    for j in range(8):
        out[i] = 1
        if j < out.size:
            i = j + 1


def moves_both_ways(out):
    i = out.size - 1
    for j in range(8):
        out[i] = 1
        i = i - 1 if j == 0 else min(i + 1, 100)


def guard_after_the_loop(out):
    last = 0
    for j in range(8):
        if out[0] == 0:
            last = j
    if j < 8:
        out[last] = 1


def past_the_break(out):
    for i in range(out.size):
        if out[i] > 0:
            break
    out[i + 1] = 1


def swaps_unlike_rows(out):
    one, other = out[:], out[1:]
    for _ in range(3):
        one[out.size - 1] = 1
        one, other = other, one


@pytest.mark.parametrize(
    "function",
    [
        guard_of_the_last_round,
        moves_both_ways,
        guard_after_the_loop,
        past_the_break,
        swaps_unlike_rows,
    ],
)
def test_what_holds_in_one_round_says_nothing_of_another(function):
    whole = cuda.to_device(np.zeros(16))
    with pytest.raises(IndexError):
        launch_and_wait(cuda.jit(function)[1, 1], whole[:4])
    assert not whole.copy_to_host()[4:].any()


def test_a_stray_row_that_a_loop_passes_over_is_no_error():
    @cuda.jit
    def total(a, out):
        i = cuda.grid(1)
        row = a[i]
        for j in range(a.shape[1]):
            if i < out.size:
                out[i] += row[j]

    out = np.zeros(2)
    total[1, 4](np.ones((2, 3)), out)
    assert (out == 3).all()
    with pytest.raises(IndexError):
        total[1, 4](np.ones((1, 3)), out)


def test_a_stray_load_with_a_hint_fails_only_if_it_is_used():
    @cuda.jit
    def copy(x, out):
        i = cuda.grid(1)
        value = cuda.ldcg(x, i)
        if i < out.size:
            out[i] = value

    out = np.zeros(2)
    copy[1, 4](np.ones(2), out)
    assert out.all()
    with pytest.raises(IndexError):
        copy[1, 4](np.ones(1), out)


def test_an_axis_that_turns_out_not_to_exist():
    @cuda.jit
    def take(a, indices, out):
        axis = cuda.local.array(5, np.int8).size
        out[0] = np.take_along_axis(a, indices, axis)[0, 0]

    with pytest.raises(ValueError, match="axis 5 is out of bounds"):
        take[1, 1](np.ones((2, 2)), np.zeros((2, 2), int), np.zeros(1))
