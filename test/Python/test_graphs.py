"""CUDA graphs that CuPy and PyTorch capture."""

import contextlib
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from neighbours import copy, double, same, slowly_add, total

from kjit import cuda
from kjit.cuda.cudadrv.error import CudaAPIError


@contextlib.contextmanager
def capture(cupy, non_blocking=True):
    """Gives a function that launches the graph, whose stream is current meanwhile."""
    graphs = []

    def replay():
        graphs[0].launch(stream)
        stream.synchronize()

    cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=non_blocking) as stream:
        stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
        try:
            yield replay
        finally:
            graphs.append(stream.end_capture())


def make_garbage():
    @cuda.jit
    def keep(handles):
        handles[0] = cuda.heap.keep(np.zeros(4))

    handles = cuda.to_device(np.zeros(1, np.int64))
    keep[1, 1](handles)
    view = cuda.heap.view(handles[0])
    cuda.heap.release(handles)
    host = np.ones(1024)
    pinned = cuda.current_context().mempin(host, host.ctypes.data, host.nbytes)
    arrays = [cuda.device_array(size, np.uint8) for size in (*[8] * 12, 600 << 20)]
    others = [cuda.pinned_array(4), cuda.managed_array(4), cuda.stream(), cuda.event()]
    return [keep, view, pinned, arrays, others]


@pytest.mark.parametrize("non_blocking", [True, False])
@pytest.mark.parametrize("on_another_thread", [False, True])
@pytest.mark.parametrize("has_our_work", [False, True])
def test_a_capture_survives_frees_and_allocations(
    cupy, has_our_work, on_another_thread, non_blocking
):
    values, garbage = cupy.ones(4), make_garbage()
    values += 1

    def disturb():
        garbage.clear()
        gc.collect()
        cuda.device_array(3 << 20), cuda.pinned_array(4), cuda.managed_array(4)
        cuda.current_context().deallocations.clear()
        cuda.current_context().get_memory_info()
        if non_blocking:
            assert cuda.to_device(np.ones(1))[0] == 1

    with capture(cupy, non_blocking) as replay, ThreadPoolExecutor(1) as pool:
        values += 1
        if has_our_work:
            double[1, 4](values)
        pool.submit(disturb).result() if on_another_thread else disturb()
    replay()
    assert values.tolist() == [6 if has_our_work else 3] * 4
    cuda.synchronize()


def test_a_free_waits_for_a_stream_that_kjit_does_not_know(cupy):
    stream, counter = cupy.cuda.Stream(non_blocking=True), cuda.to_device(np.zeros(1, np.int32))
    slowly_add[1, 1, stream](counter, 300_000)
    del counter
    cuda.current_context().deallocations.clear()
    assert stream.done


def test_a_graph_keeps_its_temporaries_and_kernels(cupy):
    size = (1 << 20) + 3
    ones, result = cuda.to_device(np.ones(size, "f4")), cuda.device_array(1, "f4")
    shifted, converted = cuda.to_device(np.arange(257, dtype="f4")), cuda.device_array(257, "f4")
    narrow, table = cuda.to_device(np.ones(257, "i2")), cuda.to_device(np.full(1, 7, "f4"))

    def make_kernel(table):
        return cuda.jit(lambda values: values.fill(table[0]))

    filled, kernel, watched = cuda.device_array(2), make_kernel(table), weakref.ref(table)
    with capture(cupy) as replay:
        stream = cupy.cuda.get_current_stream()
        total(ones, res=result, stream=stream)
        shifted.setitem(slice(1, None), shifted[:-1], stream)
        shifted.setitem(slice(2), [8, 9], stream)
        same(narrow, out=converted, stream=stream)
        kernel[1, 1, stream](filled)
    del ones, narrow, table, kernel
    gc.collect()
    cuda.synchronize()
    others = [cuda.to_device(np.zeros(257, "f4")) for _ in range(40)]
    replay()
    assert (result[0], shifted[:4].copy_to_host().tolist()) == (size, [8, 9, 1, 2])
    assert (converted.copy_to_host() == 1).all() and filled[1] == 7
    assert not any(other.copy_to_host().any() for other in others)

    # A thread of the driver's tells of the graph's end.
    del replay
    for _ in range(1000):
        gc.collect()
        cuda.synchronize()
        if watched() is None:
            break
        threading.Event().wait(0.01)
    assert watched() is None


def test_work_without_a_stream_joins_the_capture_of_pytorch(torch):
    values, out = torch.ones(4, device="cuda"), torch.zeros(4, device="cuda")
    narrow, sums = cuda.to_device(np.ones(1 << 16, "i2")), torch.zeros(1, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.add_(1)
        double[1, 32](values)
        ours = same(values)
        double[1, 32](ours)
        cuda.as_cuda_array(out)[::-1] = ours
        total(narrow[:9000], res=sums)
        with pytest.raises(CudaAPIError, match="after the capture"):
            ours.copy_to_host()
    assert values.tolist() == [1] * 4
    values.fill_(2)
    narrow[:] = 2
    graph.replay()
    assert (values.tolist(), out.tolist(), sums.item()) == ([6] * 4, [12] * 4, 18000)


def test_another_stream_is_drawn_into_the_capture(cupy):
    values, ours, stream = cupy.ones(4), cuda.device_array(4), cuda.stream()
    values += 1
    with capture(cupy) as replay:
        values += 1
        copy[1, 4, stream](ours, values)
        double[1, 4, stream](ours)
        copy[1, 4, stream](values, ours)
    replay()
    assert values.tolist() == [6] * 4


def test_a_refused_wait_leaves_the_capture_intact(cupy):
    values = cupy.ones(4)
    values += 1
    with capture(cupy) as replay:
        values += 1
        stream = cuda.external_stream(cupy.cuda.get_current_stream().ptr)
        for wait in (stream.synchronize, cuda.as_cuda_array(values).copy_to_host):
            with pytest.raises(CudaAPIError, match="after the capture"):
                wait()
    replay()
    assert values.tolist() == [3] * 4
