"""External memory managers: one of our own on either device, and RMM's on a GPU."""

import sys

import pytest

from processes import needs_gpu, redirected, run, write

PLUGIN = """
    import ctypes
    from numba import cuda

    class Counting(cuda.GetIpcHandleMixin, cuda.HostOnlyCUDAMemoryManager):
        interface_version = 1

        def initialize(self):
            self.sizes = []

        def memalloc(self, size):
            memory = self.memallocmanaged(size, True)
            address = memory.device_pointer
            self.sizes.append(size)
            self.allocations[address] = memory
            release = lambda: self.allocations.pop(address)
            pointer = ctypes.c_void_p(address)
            return cuda.MemoryPointer(self.context, pointer, size, finalizer=release)

        def get_memory_info(self):
            return cuda.MemoryInfo(1, 2)

    _numba_memory_manager = Counting
"""

KERNELS = """
    import numpy as np
    from numba import cuda

    @cuda.jit
    def allocating(out, n):
        values = np.ones(n)
        cuda.atomic.add(values, 0, 1)
        out[0] = values.sum()
"""


@pytest.mark.parametrize("by_variable", [False, True])
def test_arrays_and_the_heap_come_from_the_plugin(tmp_path, by_variable):
    write(tmp_path / "plugin.py", PLUGIN)
    choose = "" if by_variable else "cuda.set_memory_manager(plugin.Counting)"
    program = f"""
    import plugin
    {choose}
    manager = cuda.current_context().memory_manager
    out = cuda.device_array(1)
    assert manager.sizes == [8] and cuda.current_context().get_memory_info() == (1, 2)
    allocating[1, 1](out, 10_000)
    assert out[0] == 10_001 and manager.sizes[1] >= 1 << 24
    held = len(manager.allocations)
    del out
    assert len(manager.allocations) == held - 1
    assert cuda.device_array(0).copy_to_host().size == 0
    """
    variables = {"KJIT_HEAP_BYTES": 1 << 24}
    variables["NUMBA_CUDA_MEMORY_MANAGER"] = "plugin" if by_variable else None
    redirected(write(tmp_path / "main.py", KERNELS + program), env=variables)


def test_a_module_without_a_manager_is_named():
    program = "from kjit import cuda; cuda.device_array(1)"
    done = run(sys.executable, "-c", program, env={"NUMBA_CUDA_MEMORY_MANAGER": "json"}, status=1)
    assert "NUMBA_CUDA_MEMORY_MANAGER names 'json'" in done.stderr


@needs_gpu
def test_rmm_counts_arrays_and_the_heap(tmp_path):
    pytest.importorskip("rmm")
    program = """
    import rmm
    pool = rmm.mr.PoolMemoryResource(rmm.mr.CudaMemoryResource(), 1 << 26)
    counted = rmm.mr.StatisticsResourceAdaptor(pool)
    rmm.mr.set_current_device_resource(counted)

    out = cuda.device_array(1024)
    assert counted.allocation_counts.current_bytes == 8192
    allocating[1, 1](out, 10_000)
    assert out[0] == 10_001
    with_heap = counted.allocation_counts.current_bytes
    assert with_heap >= 8192 + (1 << 24)
    del out
    assert counted.allocation_counts.current_bytes == with_heap - 8192
    """
    variables = {"KJIT_HEAP_BYTES": 1 << 24, "NUMBA_CUDA_MEMORY_MANAGER": "rmm.allocators.numba"}
    redirected(write(tmp_path / "main.py", KERNELS + program), env=variables)
