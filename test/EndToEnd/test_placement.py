"""Arrays mean the same wherever they are placed, and small ones cost no heap."""

import re

import numpy as np
import pytest
from oracle import agrees

from harness import signature_of
from workloads.cases import WORKLOADS


@pytest.fixture(autouse=True)
def sizes_stay_unknown(monkeypatch):
    monkeypatch.setenv("KJIT_DISABLE", "constants")


def test_a_size_that_the_launch_fixes_needs_no_heap(kjit, monkeypatch):
    source = """
        @cuda.jit
        def k(log, n):
            a = np.full(n, 1)
            a[log[0] % n] = 2
            show(log, a)
    """
    assert agrees(kjit, 3, source, 64).allocations == 1
    monkeypatch.delenv("KJIT_DISABLE")
    assert agrees(kjit, 3, source, 64).allocations == 0
    assert agrees(kjit, 3, source, 65).allocations == 1


def ptx_of(kjit, name):
    workload = WORKLOADS[name]
    return kjit.compile(workload.file, signature_of(*workload.make(False).args), kernel=name)


@pytest.mark.parametrize("name", ["rolling_median", "nearest_centre"])
def test_workloads_hold_no_heap_call_count_or_stack(kjit, name):
    ptx = ptx_of(kjit, name)
    names = set(re.findall(r"NRT_\w+?(?=_param_|\b)", ptx))
    assert names <= {"NRT_module", "NRT_claim_error", "NRT_report_error"}
    assert not re.search(r"malloc|atom\.add|\.local", ptx)


def test_edit_distance_of_long_words(kjit):
    random = np.random.default_rng(0)
    # On both sides of the stack buffer's 64 elements.
    lengths = [10_000, 0, 62, 63, 64, 5, 10_000]
    starts = np.cumsum([0, *lengths], dtype=np.int32)
    text, query = (random.integers(97, 123, n, np.uint8) for n in (starts[-1], 300))

    def distance(word):
        steps = row = np.arange(word.size + 1)
        for i, letter in enumerate(query):
            row = np.concatenate([[i + 1], np.minimum(row[1:] + 1, row[:-1] + (word != letter))])
            row = np.minimum.accumulate(row - steps) + steps
        return row[-1]

    out, file = np.zeros(len(lengths), np.int32), WORKLOADS["edit_distance"].file
    result = kjit.run(file, text, starts, query, out, kernel="edit_distance", block=3)
    assert out.tolist() == [distance(word) for word in np.split(text, starts[1:-1])]
    assert result.allocations == 6


@pytest.mark.parametrize("n", [5, 32, 33])
def test_earlier_arrays_of_one_line_stay_intact(kjit, n):
    source = """
        @cuda.jit
        def k(log, n):
            a = b = c = np.full(n, 1)
            for i in range(6):
                fresh = np.full(n, i)
                fresh[1:] += a[:-1] * 2 + b[::-1][: n - 1]
                a, b, c = fresh, a, b[i % 2 :]
                show(log, c)
            y = tail = np.full(3, 1)
            for i in range(n):
                z = y * 2 + i
                put(log, tail.sum())
                tail, y = y[1:], z % 1000
            show(log, y)
    """
    assert (agrees(kjit, 3, source, n).allocations == 0) == (n <= 32)


def test_a_variable_assigned_in_a_loop_is_in_registers(kjit):
    source = """
        @cuda.jit
        def k(log, n):
            y = np.full(3, 1)
            for i in range(n):
                slope = y[::-1] + i
                if i % 3:
                    y = (y + slope) % 1000
                if y[i % 3] == 999:
                    break
                y[0] += 1
            same = before = np.full(2, 1)
            for i in range(n):
                same[0] += 1
                put(log, before[0])
                same = same * 2 % 1000
            log[100:103] = y
    """
    assert agrees(kjit, 3, source, 20).allocations == 0
    kernel = source[: source.index("            same = before")] + "            log[:3] = y\n"
    assert not re.search(r"malloc|\.local", kjit.compile(kernel, "void(int64[::1], int64)"))


@pytest.mark.parametrize("make", ["np.empty", "cuda.local.array"])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_run_time_indices_select_among_registers(kjit, make, dtype):
    source = f"""
        @cuda.jit
        def k(data, out):
            counts = {make}((3, 4), {dtype})
            counts[:] = 0
            for x in data:
                counts[x % 3, x % 4] += 1
                counts[x % 2][-(x % 4)] += 2
            wide = {make}(30, {dtype})
            for i in range(30):
                wide[i] = data[i]
            for i in range(12):
                out[i] = counts[data[i] % 3, i % 4] + wide[29 - 2 * i]
    """
    data, out = np.random.default_rng(0).integers(0, 99, 50), np.zeros(12)
    agrees(kjit, 3, source.replace("def k(", "def k(log, "), data, out)
    assert ".local" not in kjit.compile(source, signature_of(data, out))


def test_a_large_array_is_not_unrolled(kjit):
    source = """
        @cuda.jit
        def k(data, out):
            counts = np.zeros(200, np.int32)
            for x in data:
                counts[x] += 1
            out[0] = counts[out[0]]
    """
    ptx = kjit.compile(source, "void(uint8[::1], int32[::1])")
    assert ".local" in ptx
    assert "malloc" not in ptx


def test_every_kind_of_overlap_is_right(kjit):
    source = """
        @cuda.jit
        def k(log, a, m, n):
            for to in range(0, 12, 3):
                for start in range(0, 12, 2):
                    for step in (1, 2, -1, -3):
                        a[to : to + 40][::step] = a[start : start + 40][::step] * 3 % 101
                        a[to : to + n] += a[start : start + n * 2 : 2] % 7
                        a[to : to + n] += a[start : start + n // n] % 5
                        put(log, a.sum())
            for i in range(3):
                for j in range(3):
                    m[i] += m[j] % 3
                    m[:, i] = m[:, j] + 1
                    m[i : i + 3] = m[j : j + 3] + 1
                    m[i : i + 3, j : j + 5] = m[j : j + 3, i : i + 5] + 1
                    m[i] = m[:, j] + 1
                    m[i : i + 3] += m[j] % 5
    """
    agrees(kjit, 3, source, np.arange(60), np.arange(400).reshape(20, 20), 20)


def test_assignments_that_do_not_clash_need_no_temporary(kjit):
    source = """
        @cuda.jit
        def k(log, a, m, n):
            a[:n] = a[n : 2 * n]
            a[:-1] = a[1:] + a[:-1]
            m[:, n - 99] = m[:, n - 100]
            m[n - 99] -= m[n - 100] * 2
            m[:-1] = m[1:]
    """
    assert agrees(kjit, 3, source, np.arange(200), np.arange(4900).reshape(70, 70), 100).frees == 0


@pytest.mark.parametrize("opt", [0, 3])
def test_release_code_grows_with_the_arrays_not_their_square(kjit, opt):
    def releases(count):
        lines = [f"a{i} = np.empty(1000 + out[{i}] % 2); a{i}[0] = 1" for i in range(count)]
        lines += [f"assert a{i}[out[{i}]] > 0" for i in range(count)]
        source = "@cuda.jit\ndef k(out):\n    " + "\n    ".join(lines)
        llvm = kjit.compile(source, "void(int64[::1])", emit="llvm", opt=opt)
        return len(re.findall(r"call .*dropReference", llvm))

    assert 20 <= releases(20) <= 20 * 4


def test_remarks_say_where_and_why(kjit):
    source = """
        @cuda.jit("void(int64[::1], int64)")
        def k(out, n):
            small = np.empty(4, np.int64)
            bounded = np.empty(min(n, 40), np.int64)
            unknown = np.empty(n, np.int64)
            large = np.empty(1000, np.int64)
            shared = np.empty(2, np.int64)
            small[n] = bounded[n] = unknown[n] = large[n] = cuda.atomic.add(shared, 0, 1)
            out[0] = small[0] + bounded[0] + unknown[0] + large[0]
            out[out[0]] = cuda.heap.keep(np.empty(1))
    """
    assert kjit("compile", kjit.write(source)).stderr == ""
    remarks = kjit("compile", kjit.write(source), "--remarks").stderr
    found = re.findall(r"remark: (.*) \[([\w-]+)\]\n *(\w+)", remarks)
    places = {(word, name): message for message, name, word in found}
    assert "32 bytes" in places["small", "in-registers"]
    assert "at most 320 bytes" in places["bounded", "on-stack"]
    assert "at most 256 bytes" in places["unknown", "on-stack-or-heap"]
    assert "at least 8000" in places["large", "on-heap"]
    assert "an atomic" in places["shared", "on-heap"]
    assert "it is kept" in places["out", "on-heap"]
