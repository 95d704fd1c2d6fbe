"""Three GPUs, of which the first two are peers, as a stand-in driver has them."""

import sys

import pytest

from processes import STAND_IN, run, write

pytestmark = pytest.mark.skipif(not STAND_IN.exists(), reason="needs a build folder")

START = """
    import ctypes, gc, pickle
    import numpy as np, pytest
    from kjit import cuda

    driver = ctypes.CDLL("libcuda.so.1")
    depth = driver.standInStackDepth

    @cuda.jit
    def kernel(first, second):
        first[0] = second[0]

    def from_elsewhere(array):
        \"\"\"The stand-in takes a handle whose last byte is set for another process's.\"\"\"
        handle = pickle.loads(pickle.dumps(array.get_ipc_handle()))
        handle._ipc_handle._bytes = handle._ipc_handle._bytes[:-1] + b"x"
        return handle
"""


@pytest.fixture
def check(tmp_path):
    variables = {"LD_LIBRARY_PATH": STAND_IN, "KJIT_DEVICE": "cuda", "STAND_IN_GPUS": 3}
    return lambda program: run(
        sys.executable, write(tmp_path / "main.py", START + program), env=variables
    )


def test_nested_switches_leave_the_stack_as_it_was(check):
    check("""
    foreign = ctypes.c_void_p(ctypes.addressof(storage := ctypes.c_int()))
    assert driver.cuInit(0) == 0 and driver.cuCtxPushCurrent_v2(foreign) == 0
    with cuda.gpus[1]:
        one = cuda.to_device(np.arange(3))
        with pytest.raises(KeyError), cuda.gpus[2]:
            assert (cuda.get_current_device().id, depth()) == (2, 3)
            assert one.copy_to_host().tolist() == [0, 1, 2]
            raise KeyError
        assert (cuda.get_current_device().id, depth()) == (1, 2)
    assert (cuda.current_context().handle, depth()) == (foreign.value, 1)
    """)


def test_an_argument_on_the_wrong_gpu_is_named(check):
    check("""
    with cuda.gpus[1]:
        far = cuda.device_array(1)
    near = cuda.device_array(1)
    with pytest.raises(ValueError, match=r"'second' is on GPU 1, but .* GPU 0(.|\\n)*wrong-gpu"):
        kernel[1, 1](near, far)
    cuda.current_context().enable_peer_access(cuda.gpus[1].get_primary_context().handle)
    kernel[1, 1](near, far)
    """)


def test_a_handle_is_mapped_for_a_peer_and_staged_for_the_others(check):
    check("""
    with cuda.gpus[0]:
        values = cuda.to_device(np.arange(10))
        part = values[3:8]
    for gpu in cuda.gpus:
        with gpu, from_elsewhere(part) as opened:
            assert opened.copy_to_host().tolist() == [3, 4, 5, 6, 7] and depth() == 1
            is_mapped = opened.gpu_data.handle == part.gpu_data.handle
            assert is_mapped == (gpu.id != 2)
        assert depth() == 0
    """)


def test_a_reset_is_survived(check):
    check("""
    old = cuda.device_array(1)
    kernel[1, 1](old, old)
    assert driver.cuDevicePrimaryCtxReset_v2(0) == 0
    new = cuda.to_device(np.ones(1))
    kernel[1, 1](new, new)
    with pytest.raises(cuda.driver.CudaAPIError, match="reset or destroyed"):
        kernel[1, 1](new, old)
    assert new[0] == 1
    """)


def test_each_failing_call_is_an_error_and_leaks_nothing(check):
    check("""
    driver.standInCallName.restype = ctypes.c_char_p
    kept = []

    def work():
        with cuda.gpus[0]:
            kept.append(values := cuda.to_device(np.arange(1 << 18)))
            with cuda.gpus[2], from_elsewhere(values[1:]) as opened:
                kept.append(opened)
                kernel[1, 1](opened, opened)
                assert opened.copy_to_host()[1] == 2

    def clean():
        kept.clear()
        cuda.driver.driver.reset()
        return driver.standInLiveObjects()

    work()
    baseline, start = clean(), driver.standInCalls()
    work()
    calls = [driver.standInCallName(index) for index in range(start, driver.standInCalls())]
    # What a call to release something fails to release, nobody can.
    releasing = calls.index(b"cuIpcCloseMemHandle")
    copied = max(i for i, name in enumerate(calls[:releasing]) if name == b"cuStreamSynchronize")
    unreported = range(copied + 1, releasing + 2)
    assert len(calls) > 50
    for offset, name in enumerate(calls):
        # Without the context's id, kjit asks in another way.
        if name.startswith((b"cuCtxPop", b"cuCtxSet", b"cuCtxGetId")) or offset in unreported:
            continue
        assert (clean(), depth()) == (baseline, 0), calls[:offset]
        driver.standInFailCall(ctypes.c_size_t(driver.standInCalls() + offset))
        try:
            work()
        except cuda.driver.CudaAPIError as error:
            assert "refused" in str(error)
        else:
            raise AssertionError(calls[: offset + 1])
    """)
