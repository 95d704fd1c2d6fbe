"""Thread positions, shared memory, barriers, warp operations and atomics."""

import numpy as np
import pytest


def test_positions(kjit, opt):
    source = """
        @cuda.jit
        def k(out):
            x, y, z = cuda.grid(3)
            t, b, size, count = cuda.threadIdx, cuda.blockIdx, cuda.blockDim, cuda.gridDim
            out[x, y, z, :7] = (t.x, t.y, t.z, b.x, b.y, b.z, cuda.laneid)
            out[x, y, z, 7:13] = (size.x, size.y, size.z, count.x, count.y, count.z)
            out[x, y, z, 13:] = cuda.gridsize(3)
    """
    grid, block = (2, 3, 4), (5, 4, 2)
    out = np.zeros((10, 12, 8, 16), np.int32)
    kjit.run(source, out, grid=grid, block=block, opt=opt)
    for position in np.ndindex(10, 12, 8):
        b, t = np.divmod(position, block)
        lane = (t[0] + 5 * t[1] + 20 * t[2]) % 32
        assert out[position].tolist() == [*t, *b, lane, *block, *grid, 10, 12, 8]


def test_block_reduction(kjit, opt):
    source = """
        @cuda.jit
        def k(values, sums):
            tile = cuda.shared.array((2, 64), np.int64)[1]
            t = cuda.threadIdx.x
            tile[t] = values[cuda.grid(1)]
            width = 32
            while width:
                cuda.syncthreads()
                if t < width:
                    tile[t] += tile[t + width]
                width //= 2
            if t == 0:
                sums[cuda.blockIdx.x] = tile[0]
    """
    values, sums = np.arange(320) ** 2, np.zeros(5, np.int64)
    kjit.run(source, values, sums, grid=5, block=64, opt=opt)
    assert (sums == values.reshape(5, 64).sum(1)).all()


def test_slices_of_dynamic_shared_memory(kjit, opt):
    source = """
        @cuda.jit
        def k(out):
            fixed = cuda.shared.array(2, np.int32)
            pool = cuda.shared.array(0, np.int32)
            front, back = pool[:3], pool[-3:]
            t = cuda.threadIdx.x
            if t == 0:
                fixed[0] = 77
            front[t] = 10 + t
            back[t] = 20 + t
            cuda.syncthreads()
            out[t] = front[2 - t] + back[t]
            if t == 0:
                octets = cuda.shared.array(0, np.uint8)
                out[3:] = (pool.size, fixed[0], octets.size, octets[4])
    """
    out = np.zeros(7, np.int32)
    kjit.run(source, out, block=3, shared=26, opt=opt)
    assert out.tolist() == [32, 32, 32, 6, 77, 26, 11]


def test_barriers_that_tally(kjit, opt):
    source = """
        @cuda.jit
        def k(stock, out):
            t = cuda.threadIdx.x
            out[t, 0] = cuda.syncthreads_count(stock[t])
            out[t, 1] = cuda.syncthreads_and(stock[t] > 0)
            out[t, 2] = cuda.syncthreads_and(stock[t] >= 0)
            while cuda.syncthreads_or(stock[t] > 0):
                out[t, 3] += 1
                if stock[t] == 0:
                    continue
                stock[t] -= 1
    """
    stock, out = np.arange(40) % 4, np.zeros((40, 4), np.int64)
    kjit.run(source, stock, out, block=40, opt=opt)
    assert not stock.any()
    assert (out == [30, 0, 1, 3]).all()


def test_a_barrier_makes_global_stores_visible(kjit, opt):
    source = """
        @cuda.jit
        def k(board, out):
            t = cuda.threadIdx.x
            before = board[63 - t]
            copy = board + 0
            cuda.syncthreads()
            board[t] = t + 100
            cuda.syncthreads()
            out[t] = board[63 - t] - before + copy[t]
    """
    out = np.zeros(64, np.int64)
    kjit.run(source, np.arange(64), out, block=64, opt=opt)
    assert (out == 100 + np.arange(64)).all()


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
def test_shuffles(kjit, opt, dtype):
    source = """
        @cuda.jit
        def k(values, out):
            t = cuda.threadIdx.x
            out[0, t] = cuda.shfl_sync(0xFFFFFFFF, values[t], 5)
            out[1, t] = cuda.shfl_up_sync(-1, values[t], 3)
            out[2, t] = cuda.shfl_down_sync(-1, values[t], 3)
            cuda.syncwarp()
            out[3, t] = cuda.shfl_xor_sync(-1, values[t], 9)
    """
    t = np.arange(64)
    values, out = (t * -0x123456789).astype(dtype), np.zeros((4, 64), dtype)
    kjit.run(source, values, out, block=64, opt=opt)
    sources = [t & 32 | 5, np.where(t % 32 < 3, t, t - 3), np.where(t % 32 > 28, t, t + 3), t ^ 9]
    assert (out == values[np.array(sources)]).all()


def test_votes(kjit, opt):
    source = """
        @cuda.jit
        def k(out):
            t = cuda.threadIdx.x
            out[t, 0] = cuda.ballot_sync(-1, t % 4 == 3)
            out[t, 1] = cuda.all_sync(-1, t < 40)
            out[t, 2] = cuda.any_sync(-1, t == 40)
            out[t, 3] = cuda.eq_sync(-1, t > 40)
            if t < 8:
                out[t, 4] = cuda.ballot_sync(0xFF, t & 1)
    """
    out = np.zeros((64, 5), np.uint32)
    kjit.run(source, out, block=64, opt=opt)
    assert (out[:8] == [0x88888888, 1, 0, 1, 0xAA]).all()
    assert (out[32:] == [0x88888888, 0, 1, 0, 0]).all()


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64", "float32", "float64"])
def test_atomic_arithmetic(kjit, opt, dtype):
    source = """
        @cuda.jit
        def k(cells, values, tickets, swapped):
            i = cuda.grid(1)
            tickets[i] = cuda.atomic.add(cells, (0, 0), 1)
            cuda.atomic.sub(cells[0], -1, 2)
            cuda.atomic.min(cells, (1, 0), values[i])
            cuda.atomic.max(cells.T, (1, 1), values[i])
            swapped[i] = cuda.atomic.exch(cells, (2, 0), i + 1)
    """
    cells = np.array([[0, 1000], [50, 50], [0, 0]], dtype)
    values = (np.arange(256) - 100).astype(dtype)
    tickets, swapped = np.zeros(256, dtype), np.zeros(256, dtype)
    kjit.run(source, cells, values, tickets, swapped, grid=4, block=64, opt=opt)
    assert cells[:2].tolist() == [[256, 488], [values.min(), values.max()]]
    assert sorted(tickets) == list(range(256))
    assert sorted([*swapped, cells[2, 0]]) == list(range(257))


def test_atomic_bits_and_shared_memory(kjit, opt):
    source = """
        @cuda.jit
        def k(out, floats):
            t = cuda.threadIdx.x
            cells = cuda.shared.array(5, np.int64)
            if t == 0:
                cells[:] = (0, -1, 0, 0, 0)
            cuda.syncthreads()
            cuda.atomic.or_(cells, 0, 1 << t)
            cuda.atomic.and_(cells, 1, ~(1 << t))
            cuda.atomic.xor(cells, 2, t + 1)
            if cuda.atomic.cas(cells, 3, 0, 9) == 0:
                cuda.atomic.add(cells, 4, 1)
            cuda.atomic.max(floats, 0, math.nan)
            cuda.syncthreads()
            if t == 0:
                out[:] = cells
    """
    out, floats = np.zeros(5, np.int64), np.ones(1)
    kjit.run(source, out, floats, block=40, opt=opt)
    assert (out.tolist(), floats[0]) == ([2**40 - 1, -(2**40), 40, 9, 1], 1)


def test_spin_lock(kjit, opt):
    source = """
        @cuda.jit
        def k(lock, total):
            while cuda.atomic.compare_and_swap(lock, 0, 1) != 0:
                pass
            cuda.threadfence()
            total[0] += cuda.grid(1)
            cuda.threadfence()
            cuda.atomic.exch(lock, 0, 0)
    """
    total = np.zeros(1, np.int64)
    kjit.run(source, np.zeros(1, np.int32), total, grid=4, block=8, opt=opt)
    assert total[0] == sum(range(32))


def test_a_thread_waits_for_a_later_one(kjit, opt):
    source = """
        @cuda.jit
        def k(flag):
            if cuda.threadIdx.x == 0:
                while cuda.atomic.add(flag, 0, 0) == 0:
                    pass
                flag[1] = 7
            elif cuda.threadIdx.x == 63:
                cuda.atomic.exch(flag, 0, 1)
    """
    flag = np.zeros(2, np.int32)
    kjit.run(source, flag, block=64, opt=opt)
    assert flag.tolist() == [1, 7]


def test_thread_numbers_past_two_to_the_31(kjit):
    source = """
        @cuda.jit
        def k(out):
            if cuda.blockIdx.x == cuda.gridDim.x - 1 and cuda.threadIdx.x == 255:
                out[0] = cuda.grid(1)
                out[1] = cuda.gridsize(1)
    """
    out = np.zeros(2, np.int64)
    kjit.run(source, out, grid=2**23 + 1, block=256)
    assert out.tolist() == [2**31 + 255, 2**31 + 256]
