"""Inline PTX and cache hints."""

import numpy as np
import pytest

from harness import DEVICE, signature_of

PTX = """
    @cuda.jit
    def k(out, x):
        t = cuda.threadIdx.x
        total, gap = cuda.inline_ptx(
            "add.s32 %0, %2, %3; sub.s32 %1, %2, %4;",
            "=r", int32, "=r", np.int32, "r", t, "r", 5, "n", -2)
        lane = cuda.inline_ptx("mov.u32 %0, %%laneid;", "=r", uint32)
        scaled = cuda.inline_ptx("fma.rn.f32 %1, %1, %0, %2;", "f", 2, "+f", x, "f", 0.5)
        odd = cuda.inline_ptx('''{
            .reg .b16 $bit;
            and.b16 $bit, %1, 1;
            setp.ne.b16 %0, $bit, 0;
        }''', "=b", boolean, "h", int16(t))
        out[t, :5] = total, gap, lane, scaled, odd
        before = out[t, 5]
        cuda.inline_ptx("st.f64 [%0], %1;", "l", out[t, 5:], "d", before + 7)
        out[t, 6] = out[t, 5]
"""


def test_inline_ptx(kjit, opt):
    out, x = np.zeros((4, 7)), np.float32(3)
    assert kjit.assemble(kjit.compile(PTX, signature_of(out, x), opt=opt))
    if DEVICE == "cpu":
        error = kjit.run_error(PTX, out, x, block=4, opt=opt)
        assert (error.name, error.line) == ("needs-gpu", 8)
    else:
        kjit.run(PTX, out, x, block=4, opt=opt)
        assert out.tolist() == [[t + 5, t + 2, t, 6.5, t & 1, 7, 7] for t in range(4)]


def test_inline_ptx_is_never_merged(kjit):
    source = """
        @cuda.jit
        def k(out):
            if cuda.threadIdx.x & 1:
                cuda.inline_ptx("bar.warp.sync %0;", "r", cuda.laneid)
            else:
                cuda.inline_ptx("bar.warp.sync %0;", "r", cuda.laneid)
            breakpoint()
    """
    ptx = kjit.compile(source, "void(int32[:])")
    assert (ptx.count("bar.warp.sync"), ptx.count("brkpt;")) == (2, 1)


HINTS = """
    @cuda.jit
    def k(x, out):
        tile = cuda.shared.array(4, x.dtype)
        t = cuda.threadIdx.x
        cuda.stcs(tile, t, cuda.ldca(x, t))
        cuda.syncthreads()
        cuda.stcg(out, (0, t), cuda.ldcg(tile, 3 - t))
        cuda.stwb(out, (1, t), cuda.ldcs(x, -1 - t))
        before = out[2, t]
        cuda.stwt(out, (2, t), cuda.ldlu(x[::-1], t))
        out[3, t] = out[2, t] - before
        out[4, t] = cuda.ldcv(out, (3, t))
"""


@pytest.mark.parametrize("dtype", ["i1", "u2", "f4", "i8", "f8"])
def test_cache_hints(kjit, opt, dtype):
    x, out = np.array([-3, 100, 0, 7]).astype(dtype), np.zeros((5, 4), dtype)
    kjit.run(HINTS, x, out, block=4, opt=opt)
    assert (out == x[::-1]).all()
    ptx = kjit.compile(HINTS, signature_of(x, out), opt=opt)
    assert f"ld.global.lu.b{8 * x.itemsize}" in ptx
    assert kjit.assemble(ptx)
