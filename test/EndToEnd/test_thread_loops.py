"""The CPU device joins blocks into rows, and leaves out the threads that fail a guard."""

import numpy as np
import pytest

GUARDS = [
    "i < n",
    "0 < i < n - 1",
    "low <= i <= n",
    "i != 0 and i + 3 < n",
    "i == n",
    "i != n",
    "not (i < low or i >= n)",
    "i < low or i >= n",
    "i - 5 >= low and i % 3 == 0 and n > i",
    "uint64(i - 7) < 100",
    "uint64(i - 7) > 100",
    "uint32(i + low) < uint32(n)",
    "int8(i) < low",
    "i + low < n",
    "n - i > low",
]
LIMITS = [(3, 200), (-4, 0), (50, 20), (0, 10**12), (2**63 - 100, -5), (-(2**63), 2**63 - 1)]


def test_guards_keep_their_threads(kjit):
    """-O0 runs every thread of every block."""
    kernels = "".join(
        f"""
        @cuda.jit
        def k{number}(out, low, n):
            i = cuda.grid(1)
            if {guard}:
                out[i] = i + 1
        """
        for number, guard in enumerate(GUARDS)
    )
    for number, guard in enumerate(GUARDS):
        for low, n in LIMITS[number % 2 :: 2]:
            outs = np.zeros((2, 7 * 48), np.int32)
            for out, opt in zip(outs, (0, 3), strict=True):
                kjit.run(kernels, out, low, n, kernel=f"k{number}", grid=7, block=48, opt=opt)
            assert outs[0].tolist() == outs[1].tolist(), (guard, low, n)
            if (guard, n) == ("i < n", 200):
                assert np.count_nonzero(outs[1]) == 200


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("x + 1000 * y", lambda x, y: x + 1000 * y),
        ("cuda.threadIdx.x", lambda x, y: x % 5),
        ("cuda.blockIdx.x", lambda x, y: x // 5),
        ("cuda.blockIdx.x * cuda.blockDim.x", lambda x, y: x // 5 * 5),
        ("cuda.blockIdx.x * 7 + cuda.threadIdx.x", lambda x, y: x // 5 * 7 + x % 5),
        ("cuda.laneid", lambda x, y: x % 5 + y % 3 * 5),
        ("cuda.blockDim.x + cuda.gridsize(1) + cuda.threadIdx.y", lambda x, y: 205 + y % 3),
    ],
)
def test_a_thread_that_can_tell_its_block(kjit, value, expected):
    source = f"""
        @cuda.jit
        def k(out):
            x, y = cuda.grid(2)
            out[y, x] = {value}
    """
    out = np.zeros((12, 200), np.int64)
    kjit.run(source, out, grid=(40, 4), block=(5, 3))
    assert out.tolist() == expected(*np.mgrid[:12, :200][::-1]).tolist()
