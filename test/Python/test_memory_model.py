"""A kernel sees what the host, or another kernel, writes while it runs."""

import threading
import time

import numpy as np
import pytest

from kjit import cuda

from .processes import needs_gpu

WAITS = {
    "fence": "for _ in range(10**9):\n  if flag[0]: break\n  cuda.threadfence_system()",
    "sleep": "for _ in range(10**9):\n  if flag[0]: break\n  cuda.nanosleep(1000)",
    "atomic": "for _ in range(10**12):\n  if flag[0]: break\n  cuda.atomic.add(state, 1, 1)",
    "nothing": "while flag[0] == 0:\n  pass",
    "store": "while flag[0] == 0:\n  state[1] += 1",
    "store beside it": "while flag[0] == 0:\n  flag[1] += 1",
    "variable": "seen = flag[0]\n while seen == 0:\n  seen = flag[0]",
    "done": "done = False\n while not done:\n  if flag[0] == 7: done = True",
    "inner loop": "while not flag.any():\n  pass",
}


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
def test_a_loop_sees_the_host_set_a_flag(wait):
    # Without a fence, which would hide the fault, only this store reaches the host at once.
    source = f"def k(flag, state):\n cuda.stwt(state, 0, 1)\n {wait}\n state[0] = 2 * flag[0]"
    kernel = cuda.jit_source(source, namespace={"cuda": cuda})
    flag, state = cuda.mapped_array(2, np.int64), cuda.mapped_array(2, np.int64)
    flag[:], state[:] = 0, 0

    def answer():
        while not state[0]:
            time.sleep(0.001)
        time.sleep(0.01)
        flag[0] = 7

    threading.Thread(target=answer, daemon=True).start()
    kernel[1, 1](flag, state)
    cuda.synchronize()
    assert state[0] == 14


@cuda.jit(device=True)
def reach(flags, index, turn):
    for _ in range(4000):
        if cuda.atomic.add(flags, index, 0) >= turn:
            break
        cuda.nanosleep(250_000)
    cuda.threadfence()


@needs_gpu
def test_two_kernels_pass_messages():
    @cuda.jit
    def produce(flags, data):
        for turn in range(1, 3):
            data[0] = 10 * turn
            cuda.threadfence()
            cuda.atomic.exch(flags, 0, turn)
            reach(flags, 1, turn)

    @cuda.jit
    def consume(flags, data, out):
        for turn in range(1, 3):
            reach(flags, 0, turn)
            out[turn - 1] = data[0]
            cuda.threadfence()
            cuda.atomic.exch(flags, 1, turn)

    flags, data, out = (cuda.to_device(np.full(2, 9, np.int32)) for _ in range(3))
    # Loading a kernel may wait for the other, so both run once beforehand.
    consume[1, 1](flags, data, out)
    flags[:] = 9
    produce[1, 1](flags, data)
    flags[:] = 0
    first, second = cuda.stream(), cuda.stream()
    consume[1, 1, first](flags, data, out)
    produce[1, 1, second](flags, data)
    cuda.synchronize()
    assert out.copy_to_host().tolist() == [10, 20]
