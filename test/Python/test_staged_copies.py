"""Large copies between NumPy and a GPU, which go through pinned buffers."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from kjit import cuda
from processes import needs_gpu, run

pytestmark = needs_gpu

MIB = 1 << 20


@cuda.jit
def fill_late(out, value):
    for _ in range(30):
        cuda.nanosleep(1_000_000)
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = value


@cuda.jit
def increment(values, fails):
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        values[i] += 1
    if fails:
        raise ValueError("as asked")


@pytest.fixture(scope="module")
def noise():
    words = np.random.default_rng(0).integers(0, 2**63, 16 * MIB)
    cuda.to_device(words)  # So much makes kjit pin its buffers.
    return words.view(np.uint8)


@pytest.mark.parametrize("size", [8 * MIB - 1, 8 * MIB, 16 * MIB + 1, 70 * MIB + 12345])
def test_every_byte_arrives_and_no_other(noise, size, monkeypatch):
    source = noise[3 : 3 + size]
    array = cuda.to_device(np.zeros(size + 100, np.uint8))
    array[7 : 7 + size].copy_to_device(source)
    back = np.zeros(size + 100, np.uint8)
    array[7 : 7 + size].copy_to_host(back[61 : 61 + size])
    assert np.array_equal(back, np.pad(source, (61, 39)))
    new = array.copy_to_host()
    monkeypatch.setenv("KJIT_DISABLE", "staged-copies")
    assert np.array_equal(array.copy_to_host(), new)
    assert np.array_equal(new, np.pad(source, (7, 93)))


STREAMS = {
    "default": lambda: (0, 0),
    "one": lambda: (cuda.stream(),) * 2,
    "the thread's own": lambda: (cuda.per_thread_default_stream(),) * 2,
    "default, then another": lambda: (0, cuda.stream()),
    "another, then default": lambda: (cuda.stream(), 0),
}


@pytest.mark.parametrize("streams", STREAMS)
def test_a_copy_keeps_its_place_among_launches(noise, streams):
    launching, copying = STREAMS[streams]()
    source = noise[: 32 * MIB]
    array = cuda.device_array_like(source)
    fill_late[256, 256, launching](array, 7)
    assert (array.copy_to_host(stream=copying) == 7).all()

    fill_late[256, 256, launching](array, 9)
    changing = source.copy()
    array.copy_to_device(changing, stream=copying)
    changing[:] = 0
    increment[256, 256, launching](array, False)
    assert np.array_equal(array.copy_to_host(stream=copying), source + 1)


def test_pinned_memory_is_copied_without_a_wait(noise):
    stream, pinned = cuda.stream(), cuda.pinned_array(32 * MIB, np.uint8)
    array = cuda.device_array_like(pinned)
    fill_late[256, 256, stream](array, 7)
    array.copy_to_host(pinned, stream=stream)
    assert not stream.query()
    stream.synchronize()
    assert (pinned == 7).all()


def test_an_error_reaches_the_wait_and_not_the_copy(noise):
    stream, back = cuda.stream(), np.empty_like(noise)
    array = cuda.to_device(noise)
    increment[256, 256](array, True)
    array.copy_to_host(back, stream=stream)
    with pytest.raises(ValueError, match="as asked"):
        stream.synchronize()
    assert np.array_equal(back, noise + 1)
    increment[256, 256](array, True)
    with pytest.raises(ValueError, match="as asked"):
        array.copy_to_host()


def test_a_launch_takes_a_large_numpy_array(noise):
    values = noise.copy()
    increment[256, 256](values, False)
    assert np.array_equal(values, noise + 1)


def test_several_threads_copy_at_once(noise):
    def round_trip(offset):
        source, stream = noise[offset : offset + 40 * MIB], cuda.stream() if offset % 2 else 0
        return np.array_equal(cuda.to_device(source, stream).copy_to_host(), source)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(round_trip, range(16)))


LIFE = """
import os, threading, warnings
import numpy as np
from kjit import cuda

def round_trip(start):
    source = np.arange(start, start + (16 << 20))
    assert np.array_equal(cuda.to_device(source).copy_to_host(), source)

round_trip(0)
warnings.simplefilter("ignore", DeprecationWarning)
if not (child := os.fork()):
    raise SystemExit
round_trip(1)
assert os.waitpid(child, 0)[1] == 0
cuda.close()
round_trip(2)

def copy_for_ever():
    array, host = cuda.device_array(32 << 20), np.ones(32 << 20)
    while True:
        array.copy_to_device(host)
        started.set()

started = threading.Event()
threading.Thread(target=copy_for_ever, daemon=True).start()
started.wait()
"""


def test_a_fork_a_close_and_an_exit_in_the_middle_of_a_copy():
    assert run(sys.executable, "-c", LIFE).stderr == ""
