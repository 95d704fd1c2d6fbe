"""What checked mode finds in shared memory and at barriers, on the CPU device."""

import textwrap

import numpy as np
import pytest

from harness import DEVICE

only_on_cpu = pytest.mark.skipif(DEVICE != "cpu", reason="only the CPU device finds it")

PREAMBLE = """
@cuda.jit(device=True)
def put(array, at, value):
    array[at] = value

@cuda.jit(boundscheck=True)
def k(out):
    t = cuda.threadIdx.x
    s = cuda.shared.array(64, int32)
    d = cuda.shared.array(0, int32)
"""
FILLED = "s[t] = d[t] = t; cuda.syncthreads()\n"


def run(kjit, body, **options):
    out = np.zeros(64, np.int32)
    source = PREAMBLE + textwrap.indent(body, "    ")
    return kjit.run(source, out, **{"block": 64, "shared": 256} | options), out


def noted(result):
    """The text and the source line of each note."""
    lines = result.stderr.splitlines()
    return [
        (line.split("note: ")[1], lines[at + 1].strip())
        for at, line in enumerate(lines)
        if ": note: " in line
    ]


@only_on_cpu
def test_a_race_names_both_lines_and_threads(kjit, opt):
    result, _ = run(kjit, "s[t] = t\nout[t] = s[63 - t]", opt=opt, status=1)
    assert (result.error.name, result.error.source) == ("shared-race", "s[t] = t")
    assert result.error.message.startswith(
        "race: thread (63, 0, 0) of block (0, 0, 0) writes shared memory that "
        "thread (0, 0, 0) reads"
    )
    assert noted(result) == [("thread (0, 0, 0) reads it here", "out[t] = s[63 - t]")]


@only_on_cpu
@pytest.mark.parametrize(
    "body",
    [
        "s[0] = t",
        "d[t] = t + 1; out[t] = d[max(t - 1, 0)]",
        "out[t] = s[0]\nif t == 63: s[0] = 0",
        "put(d, t // 2, t)",
        "either = s if out[t] else d\neither[0] += 1",
        "s[t] += 1; cuda.syncwarp(); out[t] = s[t ^ 32]",
        "s[t] += 1; cuda.syncwarp(0xFFFF << (t & 16)); out[t] = s[t ^ 16]",
        "s[t] += 1; out[t] = cuda.shfl_sync(-1, t, 0) + s[t ^ 1]",
        "s[t] += 1; cuda.threadfence(); out[t] = s[max(t - 1, 0)]",
        "cuda.atomic.add(s, 0, 1); out[t] = s[0]",
        "if t == 0: s[1] = 0\ncuda.atomic.add(s, 1, 1)",
        "if t == 0: d.view(np.uint8)[7] = 1\nout[t] = d[1]",
        "if t == 9: s[:] = 1\nout[t] = s[:8].sum()",
        "if t < 2: s[::-1].sort()",
    ],
)
def test_races(kjit, opt, body):
    result, _ = run(kjit, FILLED + body, opt=opt, status=1)
    assert result.error.name == "shared-race"
    assert result.error.file.endswith("kernel.py")


@only_on_cpu
@pytest.mark.parametrize(
    ("body", "thread", "block"),
    [
        ("if t < 60: s[t] = 1\ncuda.syncthreads()\nout[t] = s[t]", 60, 0),
        ("cuda.atomic.add(d, 3, 1)", 0, 0),
        ("if cuda.blockIdx.x != 39: d[t] = 1\nout[t] = d[t]", 0, 39),
    ],
)
def test_uninitialised_reads(kjit, opt, body, thread, block):
    grid = block + 1
    error = run(kjit, body, grid=grid, opt=opt, status=1)[0].error
    assert (error.name, error.source) == ("uninitialised-shared", body.splitlines()[-1])
    assert error.message.startswith(f"thread ({thread}, 0, 0) of block ({block}, 0, 0)")


LOCKED = """
while cuda.atomic.cas(d, 0, 0, 1) != 0:
    pass
cuda.threadfence_block()
s[0] += t
cuda.threadfence_block()
cuda.atomic.exch(d, 0, 0)
cuda.syncthreads()
out[t] = s[0]
"""
RELAYED = """
if t % 32 == 0: s[t] = 7
cuda.syncwarp(3 << (t & 30))
if t % 32 in (1, 2):
    cuda.syncwarp(6)
    out[t] = s[t & 32]
"""
T = np.arange(64)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("out[t] = s[63 - t] + d[0]", 63 - T),
        ("s[t] += 1; cuda.syncwarp(); out[t] = s[t ^ 1]", (T ^ 1) + 1),
        ("s[0] = 5; cuda.syncthreads(); out[t] = s[0]", 5),
        ("cuda.atomic.add(s, 0, 1); cuda.syncthreads(); out[t] = s[0]", 64),
        ("b = d.view(np.uint8); b[t] = 1; cuda.syncthreads(); out[t] = d[15]", 0x01010101),
        ("s[t] = 3\nif t: return\ncuda.syncthreads(); out[:] = s", 3),
        (LOCKED, T.sum()),
        (RELAYED, 7 * np.isin(T % 32, (1, 2))),
    ],
    ids=["barrier", "syncwarp", "one-value", "atomics", "bytes", "ended", "lock", "relayed"],
)
def test_correct_kernels_pass(kjit, opt, body, expected):
    _, out = run(kjit, FILLED + body, grid=3, opt=opt)
    assert out.tolist() == np.broadcast_to(expected, 64).tolist()


@only_on_cpu
def test_different_barriers(kjit, opt):
    body = "if t < 24:\n    cuda.syncthreads()  # Early.\ncuda.syncthreads()  # Late."
    result, _ = run(kjit, body, opt=opt, status=1)
    assert result.error.name == "divergent-barrier"
    assert sorted(noted(result)) == [
        (
            "thread (0, 0, 0) of block (0, 0, 0) and 23 others wait here",
            body.split("\n")[1].strip(),
        ),
        ("thread (24, 0, 0) of block (0, 0, 0) and 39 others wait here", body.split("\n")[2]),
    ]
