"""Cooperative launches."""

import numpy as np
import pytest

from kjit import cuda, errors


def count_twice(counts, seen):
    for step in range(2):
        cuda.atomic.add(counts, step, 1)
        cuda.cg.this_grid().sync()
        cuda.atomic.min(seen, step, cuda.ldcv(counts, step))


SIGNATURE = "void(int32[::1], int32[::1])"


def arrays(stream=0):
    return [cuda.to_device(np.full(2, first, np.int32), stream) for first in (0, 2**30)]


@pytest.mark.parametrize("block", [32, (8, 8, 4), 1024])
def test_the_largest_grid(block):
    kernel = cuda.jit(SIGNATURE)(count_twice)
    (overload,) = kernel.overloads.values()
    assert overload.cooperative
    blocks = overload.max_cooperative_grid_blocks(block)
    counts, seen = arrays()
    kernel[blocks, block](counts, seen)
    assert seen.copy_to_host().tolist() == [blocks * np.prod(block)] * 2
    with pytest.raises(cuda.driver.CudaAPIError, match="cooperative-grid-too-large"):
        kernel[blocks * 40, block](counts, seen)


def test_two_streams_have_a_barrier_each():
    kernel = cuda.jit(count_twice)
    streams = [cuda.stream(), cuda.stream()]
    launches = [(2 + index % 7, arrays()) for index in range(40)]
    for index, (blocks, arguments) in enumerate(launches):
        kernel[blocks, 32, streams[index % 2]](*arguments)
    cuda.synchronize()
    for blocks, (_, seen) in launches:
        assert seen.copy_to_host().tolist() == [blocks * 32] * 2


def test_other_kernels_are_not_cooperative():
    (overload,) = cuda.jit("void()")(lambda: cuda.syncthreads()).overloads.values()
    assert not overload.cooperative


def test_the_barrier_takes_shared_memory():
    def fills_shared_memory():
        cuda.shared.array(48 * 1024, np.uint8)[0] = 1
        cuda.cg.this_grid().sync()

    with pytest.raises(errors.TypingError, match="too-much-shared-memory"):
        cuda.jit("void()")(fills_shared_memory)
