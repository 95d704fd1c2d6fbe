"""Matches, lane masks, sleeping and clocks."""

import numpy as np
import pytest

MATCHES = """
    @cuda.jit
    def k(x, out):
        t = cuda.threadIdx.x
        out[t, 0] = cuda.match_any_sync(0xFFFFFFFF, x[t])
        out[t, 1:3] = cuda.match_all_sync(0xFFFFFFFF, x[t])
        if t & 1:
            out[t, 3] = cuda.match_any_sync(0xAAAAAAAA, x[t])
"""


@pytest.mark.parametrize("dtype", ["i1", "u4", "i8", "f4", "f8"])
def test_matches(kjit, opt, dtype):
    # The second warp agrees, and is short. The 64-bit values differ only in their high halves.
    keys = np.concatenate([np.arange(32) ** 2 % 5 - 2, np.full(10, 7)])
    x = (keys << 32 if dtype == "i8" else keys).astype(dtype)
    out = np.zeros((42, 4), np.uint32)
    kjit.run(MATCHES, x, out, block=42, opt=opt)
    for t, row in enumerate(out.tolist()):
        warp = keys[t // 32 * 32 :][:32]
        peers = sum(1 << lane for lane, key in enumerate(warp) if key == keys[t])
        assert row == [peers, peers * (t >= 32), t >= 32, peers & 0xAAAAAAAA if t & 1 else 0]


@pytest.mark.parametrize(("arch", "has_match"), [("sm_61", False), ("sm_75", True)])
def test_older_gpus_match_by_voting(kjit, arch, has_match):
    source = MATCHES + "        cuda.nanosleep(t)\n"
    ptx = kjit.compile(source, "void(float64[:], int32[:, :])", arch=arch)
    assert ("match.any.sync.b64" in ptx) == ("nanosleep" in ptx) == has_match
    assert ("shfl.sync" in ptx) != has_match


def test_a_warp_aggregates_its_atomics(kjit, opt):
    source = """
        @cuda.jit(device=True)
        def next_slot(counter):
            together = cuda.activemask()
            leader = cuda.ffs(together) - 1
            first = int32(0)
            if cuda.laneid == leader:
                first = cuda.atomic.add(counter, 0, together.bit_count())
            rank = cuda.popc(together & cuda.lanemask_lt())
            return cuda.shfl_sync(together, first, leader) + rank

        @cuda.jit
        def keep_multiples(counter, out):
            for i in range(cuda.grid(1), 1000, cuda.gridsize(1)):
                if i % 3 == 0:
                    out[next_slot(counter)] = i
    """
    counter, out = np.zeros(1, np.int32), np.zeros(334, np.int64)
    kjit.run(source, counter, out, grid=3, block=80, opt=opt)
    assert (counter[0], sorted(out)) == (334, list(range(0, 1000, 3)))


def test_clocks_and_selp(kjit, opt):
    source = """
        @cuda.jit
        def k(out, x):
            start, low = cuda.clock64(), cuda.clock()
            while cuda.clock64() - start < 1000:
                cuda.nanosleep(100)
            out[0] = 0 < uint32(cuda.clock() - low) < 1 << 31
            out[1] = cuda.selp(x > 0, x, 0.5) + cuda.selp(x + 27, 100, 200)
            out[2] = cuda.cbrt(x)
    """
    out = np.zeros(3)
    kjit.run(source, out, -27, opt=opt)
    assert out.tolist() == pytest.approx([1, 200.5, -3], rel=1e-15)
