"""Other libraries' arrays and streams, and CUDA graphs."""

import gc
import weakref

import numpy as np
import pytest
from neighbours import READS, double, on_gpu, slowly_add
from numpy.testing import assert_array_equal

from kjit import cuda
from kjit.cuda.cudadrv.error import CudaAPIError


class WithInterface:
    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


class WithDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


class WithOldDLPack(WithDLPack):
    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__(stream=stream)


@pytest.mark.parametrize("wrap", [WithInterface, WithDLPack, WithOldDLPack])
def test_a_foreign_argument_is_used_in_place(wrap):
    array = cuda.to_device(np.arange(6), cuda.stream())
    double[1, 8](wrap(array[::-2]))
    assert array.copy_to_host().tolist() == [0, 2, 2, 6, 4, 10]


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "c16"])
@pytest.mark.parametrize("adopt", [cuda.as_cuda_array, cuda.from_dlpack])
def test_a_view_holds_its_producer_and_no_longer(adopt, dtype):
    host = np.arange(12).astype(dtype).reshape(3, 4)
    array = cuda.to_device(host)[:, 1::2]
    view, producer = adopt(array), weakref.ref(array)
    del array
    assert producer() is not None
    assert_array_equal(view.copy_to_host(), host[:, 1::2], strict=True)
    del view
    gc.collect()
    assert producer() is None


def test_a_structured_type_crosses_the_interface():
    host = np.ones(2, np.dtype([("a", "u1"), ("b", "f8")], align=True))
    array = cuda.to_device(host)
    assert_array_equal(cuda.as_cuda_array(array).copy_to_host(), host)
    with pytest.raises(BufferError):
        array.__dlpack__()


def test_read_only_is_kept():
    array = cuda.to_device(np.ones(2))
    foreign = WithInterface(array, data=(array.device_ctypes_pointer.value, True))
    view = cuda.from_dlpack(cuda.as_cuda_array(foreign))
    for write in (lambda: double[1, 1](foreign), lambda: double[1, 1](view)):
        with pytest.raises(ValueError, match="read-only"):
            write()
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 2


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"shape": "two"}, TypeError),
        ({"data": 5}, TypeError),
        ({"data": (0, False)}, ValueError),
        ({"strides": (8, 8)}, ValueError),
        ({"stream": -1}, TypeError),
        ({"stream": 7}, TypeError),
        ({"mask": 1}, NotImplementedError),
    ],
)
def test_a_broken_interface_is_refused(changes, error):
    foreign = WithInterface(cuda.to_device(np.ones(2)), **changes)
    for use in (double[1, 1], cuda.as_cuda_array):
        with pytest.raises(error):
            use(foreign)


def test_the_cpu_device_shares_with_numpy_and_refuses_other_memory():
    if not cuda.driver.driver.is_cpu:
        pytest.skip("needs the CPU device")
    host = np.ones(3)
    double[1, 3](cuda.from_dlpack(host))
    assert np.from_dlpack(cuda.to_device(host)).tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match="cannot reach"):
        double[1, 1](WithInterface(cuda.to_device(host), data=(8, False)))


def test_cupy_both_ways(cupy):
    theirs = cupy.arange(6.0)
    double[1, 8](theirs[::2])
    ours = cuda.from_dlpack(theirs)
    ours[1] = -1
    for back in (cupy.asarray(ours), cupy.from_dlpack(ours)):
        assert back.data.ptr == theirs.data.ptr
        assert back.tolist() == [0, -1, 4, 3, 8, 5]


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64", "complex64"])
def test_views_of_cupy(cupy, dtype):
    @cuda.jit
    def copy(out, values):
        for i in range(out.shape[0]):
            out[i, :] = values[i, :]

    whole = cupy.arange(24).astype(dtype).reshape(4, 6)
    for view in (whole, whole.T, whole[::-1, 1::2], whole[2:3], whole[:0]):
        out = cupy.zeros(view.shape, dtype)
        copy[1, 1](out, view)
        assert out.tolist() == view.tolist()


def test_torch_both_ways(torch):
    theirs = torch.arange(6.0, device="cuda")
    double[1, 8](theirs[1::2])
    ours = cuda.from_dlpack(theirs)
    ours[0] = -1
    for back in (torch.as_tensor(ours, device="cuda"), torch.from_dlpack(ours)):
        assert back.data_ptr() == theirs.data_ptr()
        assert back.tolist() == [-1, 2, 2, 6, 4, 10]
    for halves in (theirs.half(), theirs.bfloat16()):
        double[1, 8](halves)
        assert halves.tolist() == [-2, 4, 4, 12, 8, 20]
    with pytest.raises(ValueError, match="resolve_conj"):
        double[1, 1](theirs.cfloat().conj())


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_a_launch_is_ordered_with_the_owners_stream(library):
    module = on_gpu(library)
    if library == "cupy":
        stream, options = module.cuda.Stream(non_blocking=True), {}
    else:
        stream, options = module.cuda.Stream(), {"device": "cuda"}
    # The first round loads the kernels, which waits.
    for steps in (1, 100_000):
        with stream:
            values = module.zeros(1, dtype=module.int32, **options)
            slowly_add[1, 1, stream](values, steps)
            double[1, 1](values)
            slowly_add[1, 1](values, steps)
            assert (values + 1).tolist() == [3 * steps + 1]


@pytest.mark.parametrize("way", READS)
def test_work_follows_the_current_stream_of_cupy(cupy, way):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for steps in (1, 100_000):
            values = cupy.zeros(1, cupy.float32)
            slowly_add[1, 1, stream](values, steps)
            assert READS[way](values)[0] == steps


def test_a_view_outlives_the_stream_that_was_current(cupy):
    values = cupy.ones(4)
    with cupy.cuda.Stream():
        views = [cuda.as_cuda_array(values), cuda.as_cuda_array(WithInterface(values))]
        views.append(cuda.from_cuda_array_interface(values.__cuda_array_interface__))
    gc.collect()
    for view in views:
        double[1, 4](view)
        view[0] = 0
    cuda.synchronize()
    assert values.tolist() == [0, 8, 8, 8]


def test_a_graph_captures_even_a_first_launch(cupy):
    @cuda.jit
    def add_one(values):
        if values[0] > 2:
            raise ValueError("too large")
        values[0] += 1

    ours, theirs, garbage = cuda.to_device(np.zeros(1)), cupy.ones(1), cuda.device_array(1)
    for stream in (cupy.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)):
        ours[0], theirs[0] = 0, 1
        cuda.synchronize()
        stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
        add_one[1, 1, stream](ours)
        double[1, 1, stream](theirs)
        garbage = None
        with pytest.raises(CudaAPIError, match="no graph can capture"):
            double[1, 1, stream](np.ones(1))
        graph = stream.end_capture()
        for _ in range(4):
            graph.launch(stream)
        with pytest.raises(ValueError, match="too large"):
            cuda.synchronize()
        assert (ours[0], theirs.item(), garbage) == (3, 16, None)


def test_torch_captures_a_launch(torch):
    values = torch.ones(4, dtype=torch.int16, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        double[1, 4, torch.cuda.current_stream()](values)
        values += 1
    graph.replay()
    graph.replay()
    assert values.tolist() == [7] * 4
