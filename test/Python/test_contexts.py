"""Contexts that kjit did not make, resets, and memory shared between processes, on a real GPU."""

import importlib.util

import pytest

from processes import needs_gpu, redirected, write

pytestmark = needs_gpu

START = """
    import ctypes, multiprocessing, pickle
    import numpy as np, pytest
    from numba import cuda

    driver = ctypes.CDLL("libcuda.so.1")

    def current():
        handle = ctypes.c_void_p()
        assert driver.cuCtxGetCurrent(ctypes.byref(handle)) == 0
        return handle.value

    @cuda.jit
    def double(values):
        assert values.size
        values[cuda.grid(1)] *= 2

    def doubled():
        values = cuda.to_device(np.arange(4))
        double[1, 4](values)
        assert values.copy_to_host().tolist() == [0, 2, 4, 6]
        return values
"""


def test_a_kernel_runs_in_a_context_of_another_library(tmp_path):
    program = """
    assert driver.cuInit(0) == 0
    for _ in range(3):
        context = ctypes.c_void_p()
        assert driver.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
        values = doubled()
        assert cuda.current_context().handle == context.value == current()
        assert cuda.driver.Context(0, context) is cuda.current_context()
        with cuda.gpus[0]:
            assert current() != context.value
            doubled()
        assert current() == context.value
        assert driver.cuCtxDestroy_v2(context) == 0
        assert current() is None
    """
    redirected(write(tmp_path / "main.py", START + program))


def test_a_reset_is_survived(tmp_path):
    program = """
    for _ in range(2):
        old = doubled()
        assert driver.cuDevicePrimaryCtxReset_v2(0) == 0
        new = doubled()
        for use in (old.copy_to_host, lambda: double[1, 4](old)):
            with pytest.raises(cuda.driver.CudaAPIError, match="reset or destroyed"):
                use()
        del old
        cuda.synchronize()
        assert new.copy_to_host().tolist() == [0, 2, 4, 6]
    """
    redirected(write(tmp_path / "main.py", START + program))


@pytest.mark.parametrize("manager", ["default", "rmm.allocators.numba"])
def test_another_process_opens_a_slice_of_a_pooled_array(tmp_path, manager):
    if manager != "default" and not importlib.util.find_spec("rmm"):
        pytest.skip("needs RMM")
    program = f"""
    def child(handle, raw):
        with handle as part:
            assert part.copy_to_host().tolist() == [9, 7, 5]
            double[1, 3](part)
            cuda.synchronize()
        with cuda.open_ipc_array(raw, 10, np.int64) as whole:
            assert whole[9] == 18

    if __name__ == "__main__":
        if {manager != "default"}:
            import rmm
            rmm.reinitialize(pool_allocator=True, initial_pool_size=1 << 24)
        before = cuda.to_device(np.full(100, -1))
        values = cuda.to_device(np.arange(10))
        raw = cuda.current_context().get_ipc_handle(values.gpu_data)
        assert raw.offset > 0
        handle = values[9:3:-2].get_ipc_handle()
        arguments = (handle, raw.handle.reserved)
        process = multiprocessing.get_context("spawn").Process(target=child, args=arguments)
        process.start()
        process.join()
        assert process.exitcode == 0
        assert values.copy_to_host().tolist() == [0, 1, 2, 3, 4, 10, 6, 14, 8, 18]
        with pickle.loads(pickle.dumps(handle)) as here:
            assert here.copy_to_host().tolist() == [18, 14, 10]
    """
    variables = {"NUMBA_CUDA_MEMORY_MANAGER": manager}
    redirected(write(tmp_path / "main.py", START + program), env=variables)


def test_a_stream_may_be_a_handle_in_any_form(tmp_path):
    pytest.importorskip("cuda.bindings")
    program = """
    from cuda.bindings.driver import CUstream
    stream, values = cuda.stream(), doubled()
    for form in (int, ctypes.c_void_p, CUstream):
        double[1, 4, form(stream.handle)](values)
        cuda.external_stream(form(stream.handle)).synchronize()
    assert values.copy_to_host().tolist() == [0, 16, 32, 48]
    """
    redirected(write(tmp_path / "main.py", START + program))
