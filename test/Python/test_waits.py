"""A kernel's error goes to a wait that covers its launch, and to no other."""

import asyncio
import contextlib
import ctypes
import threading

import numpy as np
import pytest

from kjit import cuda
from processes import needs_gpu


@cuda.jit
def check(code):
    if code:
        raise ValueError(f"code {code}")


@cuda.jit
def store(out):
    out[0] = 1


def raises(code):
    return pytest.raises(ValueError, match=rf"^code {code}\b")


@pytest.fixture(autouse=True)
def no_error_is_left():
    check[1, 1](0)
    store[1, 1](np.zeros(1))
    yield
    cuda.synchronize()


@pytest.fixture
def streams():
    return cuda.stream(), cuda.stream(), cuda.stream()


def event_on(stream):
    event = cuda.event()
    event.record(stream)
    return event


def fail_and_finish(stream, code):
    """The error is then there for any wait to find."""
    check[4, 64, stream](code)
    while not stream.query():
        pass


def test_another_stream_gets_nothing(streams):
    mine, other, _ = streams
    array, host = cuda.device_array(1, stream=other), np.zeros(1)
    fail_and_finish(mine, 1)
    check[1, 1, other](0)
    store[1, 1, other](host)
    array.copy_to_host(stream=other)
    event_on(other).synchronize()
    other.synchronize()
    assert host[0] == 1
    with raises(1):
        mine.synchronize()


WAITS = {
    "stream": lambda stream, array: stream.synchronize(),
    "copy": lambda stream, array: array.copy_to_host(stream=stream),
    "staged launch": lambda stream, array: store[1, 1, stream](np.zeros(1)),
    "event": lambda stream, array: event_on(stream).synchronize(),
    "default stream": lambda stream, array: cuda.legacy_default_stream().synchronize(),
    "copy on the default stream": lambda stream, array: array.copy_to_host(),
    "device": lambda stream, array: cuda.synchronize(),
}


@pytest.mark.parametrize("wait", WAITS)
def test_a_covering_wait_gets_it_once(streams, wait):
    array = cuda.device_array(1)
    check[4, 64, streams[0]](2)
    with raises(2):
        WAITS[wait](streams[0], array)
    WAITS[wait](streams[0], array)


def test_one_kernel_fails_on_two_streams(streams):
    for order in ((0, 1), (1, 0)):
        for index in (0, 1):
            fail_and_finish(streams[index], 10 + index)
        for index in order:
            with raises(10 + index):
                streams[index].synchronize()


def test_the_device_gives_each_streams_first_error_in_turn(streams):
    for code in (1, 2):
        check[1, 1, streams[0]](code)
        check[1, 1, streams[1]](10 + code)
    with raises(1):
        cuda.synchronize()
    with raises(11):
        cuda.synchronize()


@pytest.mark.parametrize("key", [np.s_[:2], np.s_[::2], np.s_[::-1]], ids=str)
def test_a_staged_launch_raises_one_error_and_keeps_its_results(streams, key):
    fail_and_finish(streams[0], 1)
    fail_and_finish(streams[1], 2)
    out = np.zeros(4)[key]
    with raises(1):
        store[1, 1, cuda.legacy_default_stream()](out)
    assert out[0] == 1
    with raises(2):
        cuda.synchronize()


def test_the_default_stream_comes_after_any_number_of_streams():
    streams = [cuda.stream() for _ in range(1500)]
    for index, stream in enumerate(streams):
        check[1, 1, stream](int(index == 0))
    with raises(1):
        cuda.legacy_default_stream().synchronize()


def test_an_event_covers_only_what_came_before_it(streams):
    stream = streams[0]
    before = event_on(stream)
    check[1, 1, stream](1)
    between = event_on(stream)
    fail_and_finish(stream, 2)
    before.synchronize()
    with raises(1):
        between.synchronize()
    between.synchronize()
    with raises(2):
        stream.synchronize()


def test_order_passes_from_stream_to_stream(streams):
    first, second, third = streams
    check[1, 1, first](1)
    event_on(first).wait(second)
    event_on(second).wait(third)
    fail_and_finish(first, 2)
    with raises(1):
        third.synchronize()
    second.synchronize()
    with raises(2):
        first.synchronize()


def test_order_passes_through_the_default_stream(streams):
    first, second, third = streams
    check[1, 1, first](1)
    check[1, 1, third](0)
    check[1, 1](0)
    check[1, 1, second](0)
    third.synchronize()
    with raises(1):
        second.synchronize()


def test_each_thread_has_its_own_default_stream():
    stream = cuda.per_thread_default_stream()
    fail_and_finish(stream, 1)
    done = []
    thread = threading.Thread(target=lambda: done.append(stream.synchronize()))
    thread.start()
    thread.join()
    assert done
    with raises(1):
        stream.synchronize()


def test_a_new_stream_inherits_nothing():
    fail_and_finish(cuda.stream(), 1)
    for _ in range(8):
        cuda.stream().synchronize()
    with raises(1):
        cuda.synchronize()


def test_many_failures_of_one_stream_hide_no_other(streams):
    noisy, quiet, _ = streams
    for code in range(1, 3000):
        check[1, 32, noisy](code)
        event_on(noisy)
    check[1, 1, quiet](5000)
    with raises(5000):
        quiet.synchronize()
    with raises(1):
        noisy.synchronize()


def test_threads_get_their_own_errors():
    def work(code, seen):
        stream = cuda.stream()
        for turn in range(100):
            check[2, 32, stream](code * (turn % 2))
            try:
                stream.synchronize()
                seen.append(None)
            except ValueError as error:
                seen.append(str(error))

    seen = {code: [] for code in range(1, 5)}
    threads = [threading.Thread(target=work, args=item) for item in seen.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {code: [None, f"code {code}"] * 50 for code in seen}


def test_a_future_covers_its_stream(streams):
    async def main():
        fail_and_finish(streams[0], 1)
        await streams[1].async_done()
        with raises(1):
            await streams[0].async_done()

    asyncio.run(main())


def driver(name, *arguments):
    assert getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments) == 0, name


@needs_gpu
def test_a_non_blocking_stream_is_apart_from_the_default_one():
    handle = ctypes.c_void_p()
    driver("cuStreamCreate", ctypes.byref(handle), 1)
    apart = cuda.external_stream(handle.value)
    fail_and_finish(apart, 1)
    cuda.to_device(np.zeros(1)).copy_to_host()
    fail_and_finish(cuda.legacy_default_stream(), 2)
    with raises(1):
        apart.synchronize()
    store[1, 1, apart](np.zeros(1))
    with raises(2):
        cuda.synchronize()
    driver("cuStreamDestroy_v2", handle)


@contextlib.contextmanager
def graph_of(stream, launch):
    """Gives a function that replays the launch on any stream."""
    graph, executable = ctypes.c_void_p(), ctypes.c_void_p()
    driver("cuStreamBeginCapture_v2", ctypes.c_void_p(stream.handle), 0)
    launch()
    driver("cuStreamEndCapture", ctypes.c_void_p(stream.handle), ctypes.byref(graph))
    driver("cuGraphInstantiateWithFlags", ctypes.byref(executable), graph, ctypes.c_uint64(0))
    yield lambda on: driver("cuGraphLaunch", executable, ctypes.c_void_p(on.handle))
    driver("cuGraphExecDestroy", executable)
    driver("cuGraphDestroy", graph)


@needs_gpu
def test_each_replay_of_a_graph_raises(streams):
    source, first, second = streams
    fail_and_finish(source, 0)
    with (
        graph_of(source, lambda: [check[4, 64, source](code) for code in (1, 3)]) as one,
        graph_of(source, lambda: check[4, 64, source](2)) as two,
    ):
        source.synchronize()
        for stream in (first, second, source):
            one(stream)
            with raises(1):
                stream.synchronize()
            stream.synchronize()
        one(first)
        two(second)
        seen = set()
        for _ in range(2):
            with pytest.raises(ValueError) as raised:
                cuda.synchronize()
            seen.add(str(raised.value))
        assert seen == {"code 1", "code 2"}


@needs_gpu
def test_a_graph_of_another_librarys_stream_may_hold_events():
    handle = ctypes.c_void_p()
    driver("cuStreamCreate", ctypes.byref(handle), 1)
    stream = cuda.external_stream(handle.value)
    with graph_of(stream, lambda: (check[1, 1, stream](1), event_on(stream).wait(stream))) as run:
        run(stream)
        with raises(1):
            stream.synchronize()
    driver("cuStreamDestroy_v2", handle)
