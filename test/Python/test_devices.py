"""Choosing a device, streams and events, threads and processes."""

import asyncio
import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from kjit import cuda
from kjit.cuda.cudadrv.error import CudaAPIError, CudaSupportError
from processes import needs_gpu, run, write


@cuda.jit
def increment(values):
    values[cuda.grid(1)] += 1


def test_the_current_device():
    device = cuda.get_current_device()
    assert cuda.is_available()
    assert device == cuda.gpus.current == cuda.list_devices()[0]
    assert (device.WARP_SIZE, device.MAX_THREADS_PER_BLOCK) == (32, 1024)
    assert not hasattr(device, "COLOUR")
    free, total = cuda.current_context().get_memory_info()
    assert 0 < free <= total
    with pytest.raises(CudaSupportError, match="there is no device 99"):
        cuda.select_device(99)


def test_arrays_and_kernels_outlive_close():
    array = cuda.to_device(np.zeros(1))
    increment[1, 1](array)
    cuda.close()
    assert cuda.gpus.current is None
    with cuda.gpus[0]:
        increment[1, 1](array)
    assert cuda.gpus.current is None
    assert array[0] == 2


@pytest.mark.parametrize(
    "make",
    [cuda.stream, cuda.default_stream, cuda.legacy_default_stream, cuda.per_thread_default_stream],
)
def test_a_stream_keeps_its_work_in_order(make):
    host = cuda.pinned_array(1 << 20)
    host[:] = 1
    with make().auto_synchronize() as stream:
        array = cuda.to_device(host, stream)
        increment[1 << 12, 256, cuda.external_stream(stream.handle)](array)
        array[::2] = 0
        array.copy_to_host(host)
    assert stream.query()
    assert host.sum() == 1 << 20


def test_events_order_streams_and_measure():
    first, second = cuda.stream(), cuda.stream()
    start, end = cuda.event(), cuda.event()
    array = cuda.to_device(np.zeros(1 << 20))
    start.record(first)
    increment[1 << 12, 256, first](array)
    end.record(first)
    end.wait(second)
    assert array.copy_to_host(stream=second).min() == 1
    assert end.query()
    assert cuda.event_elapsed_time(start, end) > 0
    with pytest.raises(CudaAPIError):
        start.elapsed_time(cuda.event())


def test_callbacks_run_in_order():
    stream, calls = cuda.stream(), queue.Queue()
    for number in range(3):
        stream.add_callback(lambda *arguments: calls.put(arguments), number)
    assert [calls.get(timeout=60) for _ in range(3)] == [(stream, 0, n) for n in range(3)]

    async def done():
        return await stream.async_done()

    assert asyncio.run(done()) is stream


@needs_gpu
def test_each_thread_may_have_a_default_stream(monkeypatch):
    monkeypatch.setattr(cuda.config, "CUDA_PER_THREAD_DEFAULT_STREAM", 1)
    go, values = threading.Event(), cuda.to_device(np.zeros(4))

    def work():
        increment[4, 1](values)
        return values[0]

    assert work() == 1
    with ThreadPoolExecutor(1) as pool:
        cuda.default_stream().add_callback(lambda *_: go.wait(20))
        assert pool.submit(work).result() == 2
        assert not cuda.default_stream().query()
        go.set()
    cuda.synchronize()


def test_threads_share_a_kernel():
    def work(start):
        values = np.full(64, start, np.int16)
        for _ in range(20):
            increment[2, 32, cuda.stream()](values)
        return set(values)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [{start + 20} for start in range(8)]


PROGRAM = """
    import os, sys
    import numpy as np
    from kjit import cuda

    @cuda.jit
    def increment(values):
        values[cuda.grid(1)] += 1

    available = cuda.is_available()
    stream, event, array = cuda.stream(), cuda.event(), cuda.to_device(np.zeros(4))
    capsule = array.__dlpack__()
    increment[4, 1](array)
    if "fork" in sys.argv and os.fork() == 0:
        try:
            increment[4, 1](array)
            print("child", array[0])
        except cuda.cudadrv.error.CudaDriverError as error:
            print("child", error)
        sys.exit()
    if "fork" in sys.argv:
        assert os.wait()[1] == 0
    print(available, array[0])
    increment[4, 1, stream](array)
"""


def test_exit_with_work_and_objects_left_is_silent(tmp_path):
    done = run(sys.executable, write(tmp_path / "program.py", PROGRAM))
    assert (done.stdout, done.stderr) == ("True 1.0\n", "")


def test_a_forked_child_works_or_is_told_to_spawn(tmp_path):
    done = run(sys.executable, write(tmp_path / "program.py", PROGRAM), "fork")
    child, parent = done.stdout.splitlines()
    assert ("child 2.0" if cuda.driver.driver.is_cpu else "'spawn'") in child
    assert parent == "True 1.0"


def test_without_a_gpu(tmp_path):
    program = write(tmp_path / "program.py", PROGRAM)
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = run(sys.executable, program, env={**hidden, "KJIT_DEVICE": None})
    assert done.stdout == "False 1.0\n"
    assert done.stderr.startswith("kjit: note: running on the CPU: ")
    assert done.stderr.count("\n") == 1
    done = run(sys.executable, program, env={**hidden, "KJIT_DEVICE": "cuda"}, status=1)
    assert "CudaSupportError" in done.stderr
