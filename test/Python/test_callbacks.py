"""A stream's callbacks, and the work that waits for them."""

import gc
import sys
import threading
import time

import numpy as np
from neighbours import double

from kjit import cuda
from kjit.cuda.cudadrv.error import CudaAPIError
from processes import needs_gpu, run, write


def test_later_work_waits():
    stream, values, host = cuda.stream(), cuda.to_device(np.ones(4)), cuda.pinned_array(4)
    seen = []

    def look(*_):
        time.sleep(0.001)
        seen.append(host[0])

    for _ in range(20):
        double[1, 32, stream](values)
        values.copy_to_host(host, stream)
        stream.add_callback(look)
    stream.synchronize()
    assert seen == [2**power for power in range(1, 21)]


def test_one_that_raises_lets_the_stream_go_on(capsys):
    stream, seen = cuda.stream(), []
    stream.add_callback(lambda *_: 1 / 0)
    stream.add_callback(lambda *_: seen.append(1))
    stream.synchronize()
    assert seen == [1] and "ZeroDivisionError" in capsys.readouterr().err


@needs_gpu
def test_calls_that_block_leave_it_the_gil():
    stream, values = cuda.stream(), cuda.to_device(np.zeros(4))
    double[1, 32, stream](values)
    # More than the driver's queue holds.
    for queue in (lambda: double[1, 32, stream](values), lambda: cuda.event().record(stream)):
        stream.add_callback(lambda *_: time.sleep(0.2))
        for _ in range(5000):
            queue()
    stream.add_callback(lambda *_: time.sleep(0.2))
    cuda.jit(lambda values: values.fill(3))[1, 1, stream](values)
    assert values[0] == 3


@needs_gpu
def test_the_collector_does_not_wait_for_it():
    stream, go, was_set = cuda.stream(), threading.Event(), []
    garbage = [cuda.jit(lambda values: values.fill(3)), cuda.device_array(4), cuda.event()]
    garbage[0][1, 1](garbage[1])
    stream.add_callback(lambda *_: was_set.append(go.wait(20)))
    garbage.clear()
    gc.collect()
    assert not stream.query()
    go.set()
    cuda.synchronize()
    assert was_set == [True]


@needs_gpu
def test_it_cannot_use_the_gpu():
    stream, values, refusals = cuda.stream(), cuda.to_device(np.zeros(4)), []
    garbage = [cuda.jit(lambda values: values.fill(3)), cuda.device_array(4), cuda.stream()]
    garbage[0][1, 1](values)

    def use_gpu(*_):
        garbage.clear()
        gc.collect()
        for use in (values.copy_to_host, stream.synchronize, lambda: double[1, 1](values)):
            try:
                use()
            except CudaAPIError as error:
                refusals.append(error.code)

    stream.add_callback(use_gpu)
    cuda.synchronize()
    assert refusals == [800] * 3


@needs_gpu
def test_exit_waits_for_it(tmp_path):
    program = """
        import time
        from kjit import cuda
        stream = cuda.stream()
        for number in range(2):
            stream.add_callback(lambda _, __, number: time.sleep(0.2) or print(number), number)
    """
    assert run(sys.executable, write(tmp_path / "program.py", program)).stdout == "0\n1\n"
