"""The process's exit, forks, and signals."""

import math
import os
import signal
import sys
import textwrap
import threading
import time

import numpy as np
import pytest

from kjit import cuda
from processes import run, write

on_the_cpu = pytest.mark.skipif(os.environ["KJIT_DEVICE"] != "cpu", reason="for the CPU device")

HEAD = """
import itertools, math, os, signal, sys, threading, time
import numpy as np
from kjit import cuda, extending

signal.alarm(100)

@cuda.jit
def bump(a):
    a[0] += 1

@cuda.jit
def spin(state):
    while cuda.atomic.add(state, 0, 0) >= 0:
        state[1] += 1

def compile_and_launch(n):
    text = f"def k(a): a[0] = math.sin(a[0]) + {n}"
    kernel = cuda.jit_source(text, namespace={"math": math})
    a = np.zeros(1)
    kernel[1, 1](a)
    assert a[0] == n

def repeat_in_daemons(*jobs):
    def work(job, started):
        for n in itertools.count():
            job(n)
            started.set()
    for job in jobs:
        started = threading.Event()
        threading.Thread(target=work, args=(job, started), daemon=True).start()
        started.wait()

def in_child(job):
    if not (pid := os.fork()):
        signal.alarm(60)
        job()
        os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 7
"""


def run_program(folder, body, **options):
    program = write(folder / "program.py", HEAD + textwrap.dedent(body))
    return run(sys.executable, "-W", "ignore", program, **options)


def test_errors_that_nobody_waited_for_are_printed_at_exit(tmp_path):
    body = """
        import atexit

        @cuda.jit
        def fail(code):
            raise KeyError(f"code {code}")

        first, second = cuda.stream(), cuda.stream()
        atexit.register(fail[1, 1, second], 4)
        fail[1, 1](1)
        try:
            cuda.synchronize()
        except KeyError:
            pass
        fail[1, 1, first](2)
        fail[1, 1, first](3)
    """
    printed = run_program(tmp_path, body).stderr
    assert [f"KeyError: code {n}" in printed for n in range(1, 5)] == [False, True, False, True]
    assert "never waited" in printed and "program.py:" in printed


def test_exit_with_daemon_threads_inside(tmp_path):
    body = """
        def slow(x):
            pass

        @extending.overload(slow)
        def choose(x):
            started.set()
            while True:
                time.sleep(0.001)

        @cuda.jit
        def never_compiled():
            slow(1)

        started = threading.Event()
        threading.Thread(target=never_compiled[1, 1], daemon=True).start()
        started.wait()
        array, stream = cuda.to_device(np.zeros(1 << 20)), cuda.stream()
        repeat_in_daemons(
            lambda n: bump[1, 1](array),
            lambda n: bump[1, 1, stream](np.zeros(4)),
            lambda n: cuda.synchronize(),
            lambda n: array.copy_to_host(),
            lambda n: cuda.device_array(n + 1),
            compile_and_launch,
        )

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        last = SlowToGo()
    """
    assert run_program(tmp_path, body).stderr == ""


def test_exit_and_fork_during_an_endless_launch(tmp_path):
    body = """
        state = cuda.mapped_array(2, np.int64)
        state[:] = 0
        threading.Thread(target=spin[1, 1], args=(state,), daemon=True).start()
        while not state[1]:
            time.sleep(0.01)
        in_child(lambda: (compile_and_launch(1), cuda.synchronize()))
    """
    assert run_program(tmp_path, body, env={"KJIT_DEVICE": "cpu"}).stderr == ""


def test_a_finaliser_launches_at_exit_once_a_daemon_has_stopped(tmp_path):
    body = """
        @cuda.jit
        def take_a_while(a):
            end = cuda.clock64() + 300_000_000
            while cuda.clock64() < end:
                a[0] = 1

        class Last:
            def __del__(self, launch=take_a_while[1, 1], a=np.zeros(1), write=os.write):
                launch(a)
                write(1, b"%d" % a[0])

        take_a_while[1, 1](np.zeros(1))
        state = cuda.mapped_array(2, np.int64)
        state[:] = 0
        threading.Thread(target=spin[1, 1], args=(state,), daemon=True).start()
        while not state[1]:
            time.sleep(0.01)
        sys.last = Last()
    """
    result = run_program(tmp_path, body, env={"KJIT_DEVICE": "cpu"})
    assert (result.stdout, result.stderr) == ("1", "")


def test_a_child_awaits_a_stream_that_its_parent_has_awaited(tmp_path):
    body = """
        import asyncio

        async def main(stream=cuda.stream()):
            assert await stream.async_done() is stream

        asyncio.run(main())
        in_child(lambda: asyncio.run(main()))
    """
    assert run_program(tmp_path, body, env={"KJIT_DEVICE": "cpu"}).stderr == ""


def test_fork_while_other_threads_work(tmp_path):
    body = """
        @cuda.jit
        def with_barrier(a):
            cuda.syncthreads()
            a[0] = np.ones(a.size).sum()

        def use(n):
            a = np.zeros(n % 5 + 1, ["f4", "f8", "i4", "i8"][n % 4])
            with_barrier[4, 32](a)
            assert a[0] == a.size

        repeat_in_daemons(use, compile_and_launch, lambda n: cuda.heap.bytes_in_use())
        for n in range(12):
            in_child(lambda: (use(n), compile_and_launch(n)))
    """
    assert run_program(tmp_path, body, env={"KJIT_DEVICE": "cpu"}).stderr == ""


def test_a_child_compiles_what_a_thread_of_its_parent_was_compiling(tmp_path):
    body = """
        parent, started, forked = os.getpid(), threading.Event(), threading.Event()

        def slow(x):
            pass

        @extending.overload(slow)
        def choose(x):
            started.set()
            if os.getpid() == parent:
                forked.wait()
            return lambda x: x + 1

        @cuda.jit
        def kernel(a):
            a[0] = slow(a[0])

        def launch():
            kernel[1, 1](a := np.zeros(1))
            assert a[0] == 1

        threading.Thread(target=launch).start()
        started.wait()
        in_child(launch)
        forked.set()
    """
    assert run_program(tmp_path, body, env={"KJIT_DEVICE": "cpu"}).stderr == ""


def test_capturing_an_array_starts_no_import_that_a_fork_could_interrupt(tmp_path):
    body = """
        table = np.arange(3)

        @cuda.jit
        def read(out):
            out[0] = table[2]

        out = np.zeros(1)
        before = set(sys.modules)
        read[1, 1](out)
        assert out[0] == 2
        assert not [name for name in set(sys.modules) - before if name.startswith("numpy")]
    """
    assert run_program(tmp_path, body, env={"KJIT_DEVICE": "cpu"}).stderr == ""


def test_fork_while_another_thread_makes_kjit_import_a_module(tmp_path):
    body = """
        started = threading.Event()

        def dawdle(event, arguments):
            if event == "exec" and "copy_kernels" in getattr(arguments[0], "co_filename", ""):
                started.set()
                time.sleep(0.2)

        def copy():
            array = cuda.to_device(np.arange(4))
            array[::2] = array[1::2]
            assert array.copy_to_host().tolist() == [1, 1, 3, 3]

        sys.addaudithook(dawdle)
        threading.Thread(target=copy).start()
        started.wait()
        in_child(copy)
    """
    assert run_program(tmp_path, body, env={"KJIT_DEVICE": "cpu"}).stderr == ""


@cuda.jit
def endless_loop(state):
    while state[0] >= 0:
        state[1] += 1
        state[0] = state[1] & 7


@cuda.jit
def long_sum(state):
    total = 0.0
    for i in range((state[0] + 1) << 60):
        total += math.sin(i)
    state[1] = total


@cuda.jit
def vectorised_loop(state):
    total = 0
    for i in range((state[0] + 1) << 60):
        total ^= i * i
    state[1] = total


@cuda.jit
def endless_barriers(state):
    while state[0] >= 0:
        cuda.syncthreads()


@cuda.jit
def last_thread_never_arrives(state):
    if cuda.grid(1) == cuda.gridsize(1) - 1:
        x = state[0]
        while x >= 0:
            x = (x * x + 1) & 1023
        state[1] = x
    cuda.syncthreads()


@cuda.jit(device=True)
def tree(n):
    return 1 if n <= 0 else (tree(n - 1) * 3) ^ tree(n - 2)


@cuda.jit
def long_recursion(state):
    state[1] = tree((state[0] + 1) * 200)


@cuda.jit
def only_a_barrier(state):
    cuda.syncthreads()


class Stop(Exception):
    pass


@pytest.fixture
def signal_soon():
    """Runs a handler of SIGINT in a moment, and again until the test ends."""
    previous, ended, threads = signal.getsignal(signal.SIGINT), threading.Event(), []

    def send():
        while not ended.wait(0.1):
            os.kill(os.getpid(), signal.SIGINT)

    def start(handler):
        def once(*arguments):
            signal.signal(signal.SIGINT, lambda *_: None)
            handler(*arguments)

        signal.signal(signal.SIGINT, once)
        threads.append(threading.Thread(target=send))
        threads[-1].start()

    yield start
    ended.set()
    for thread in threads:
        thread.join()
    time.sleep(0.01)
    signal.signal(signal.SIGINT, previous)


def state_for(kernel, *launch):
    """Compiles the kernel by a launch that ends at once."""
    state = cuda.to_device(np.array([-1, 0]))
    kernel[launch](state)
    state[0] = 0
    return state


@on_the_cpu
@pytest.mark.parametrize(
    ("kernel", "grid", "block"),
    [
        (endless_loop, 1, 1),
        (long_sum, 64, 32),
        (vectorised_loop, 2, 1),
        (endless_barriers, 8, 32),
        (last_thread_never_arrives, 8, 32),
        (long_recursion, 2, 1),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_ctrl_c_stops_a_launch(signal_soon, kernel, grid, block):
    state = state_for(kernel, grid, block)
    with pytest.raises(KeyboardInterrupt):
        signal_soon(signal.default_int_handler)
        kernel[grid, block](state)
    assert state_for(kernel, grid, block).copy_to_host()[0] == 0


@on_the_cpu
def test_ctrl_c_stops_a_huge_grid(signal_soon):
    state = state_for(only_a_barrier, (1 << 10, 1), 32)
    with pytest.raises(KeyboardInterrupt):
        signal_soon(signal.default_int_handler)
        only_a_barrier[(1 << 30, 1 << 10), 32](state)


@cuda.jit
def until_told(flag):
    turns = 0
    while cuda.atomic.add(flag, 0, 0) >= 0:
        turns += 1
        flag[1] = turns


@on_the_cpu
def test_a_handler_may_use_the_device_and_let_the_launch_go_on(signal_soon):
    @cuda.jit
    def tell(flag):
        flag[0] = -1

    flag = state_for(until_told, 2, 1)
    tell[1, 1](cuda.device_array_like(flag))
    signal_soon(lambda *_: (tell[1, 1](flag), cuda.synchronize()))
    until_told[2, 1](flag)
    assert flag[0] == -1


@on_the_cpu
@pytest.mark.parametrize("is_a_launch", [False, True])
def test_a_signal_stops_a_wait_for_another_threads_launch(signal_soon, is_a_launch):
    def stop(*_):
        raise Stop

    flag = cuda.mapped_array(2, np.int64)
    flag[:] = 0
    ended = np.array([-1, 0])
    endless_loop[1, 1](ended)
    thread = threading.Thread(target=until_told[1, 1], args=(flag,))
    thread.start()
    while not flag[1]:
        time.sleep(0.01)
    try:
        with pytest.raises(Stop):
            signal_soon(stop)
            endless_loop[1, 1](ended) if is_a_launch else cuda.synchronize()
    finally:
        flag[0] = -1
        thread.join()


@on_the_cpu
@pytest.mark.parametrize("has_barrier", [False, True])
def test_a_stopped_launch_gives_back_the_heap(signal_soon, has_barrier):
    @cuda.jit
    def keep(handles):
        for i in range(handles.size):
            handles[i] = cuda.heap.keep(np.full(100 + i, i + 1.0))

    @cuda.jit
    def hold(state, handles):
        kept = cuda.heap.view(handles[0], np.float64)
        held = np.ones(handles.size * 1000)
        while state[0] >= 0:
            held = held + kept[0]
            if has_barrier:
                cuda.syncthreads()
            state[1] = held[state[0]]

    empty = cuda.heap.bytes_in_use()
    handles = cuda.device_array(2, np.int64)
    keep[1, 1](handles)
    first, second = handles.copy_to_host()
    state = cuda.to_device(np.array([-1, 0]))
    hold[4, 8](state, handles)
    state[0] = 0
    view = cuda.heap.view(second)
    cuda.heap.release(second)
    before = cuda.heap.bytes_in_use()

    with pytest.raises(KeyboardInterrupt):
        signal_soon(signal.default_int_handler)
        hold[4, 8](state, handles)
    assert cuda.heap.bytes_in_use() == before
    assert view.copy_to_host().tolist() == [2] * 101
    del view
    cuda.heap.release(first)
    cuda.synchronize()
    assert cuda.heap.bytes_in_use() == empty
