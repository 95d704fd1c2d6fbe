import subprocess
import sys
from pathlib import Path

import pytest

from kernelgen import oracle, writer
from kernelgen.case import Buffer, Case, View

COUNT = 100


def generate(*options):
    command = [sys.executable, Path(__file__).with_name("generate.py"), *map(str, options)]
    return subprocess.run(command, capture_output=True, text=True)


def case_of(*lines, blocks=1):
    """Two threads in each block, and four zeros with a margin."""
    body = "".join(f"    {line}\n" for line in ["i = cuda.grid(1)", *lines])
    memory = (Buffer("float64", 6, "zero", 0),), (View(0, 1, (4,), (1,)),)
    return Case(f"def kernel(a):\n{body}", (blocks,), (2,), *memory, (((0, 2 * blocks, 1),),))


def test_a_fixed_batch_agrees(tmp_path):
    result = generate("--count", COUNT, "--jobs", 2, "--output", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith(f"{COUNT} kernels: {COUNT} agreed, 0 failed\n")


def test_a_seed_gives_one_case_and_its_reproducer_holds_it():
    for seed in range(30):
        first, second = (
            next(writer.candidates(seed, [*writer.FAMILIES], 0.5, False))[1] for _ in range(2)
        )
        assert first == second == Case.from_text(first.to_text())


def test_a_write_that_the_oracle_does_not_make_is_reported(tmp_path):
    # The oracle is told of one thread too few.
    path = tmp_path / "case.py"
    path.write_text(case_of("a[i] = 7").to_text().replace("(0, 2, 1)", "(0, 1, 1)"))
    result = generate("--replay", path)
    assert result.returncode == 1
    assert result.stdout == (
        "-O0 differs from the oracle: 1 elements of buffer 0: at [2] it has [7.0], not [0.0]\n"
    )


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (case_of("a[0] = i"), "a race"),
        (case_of("a[i] = a[::-1][2:].sum()"), "a race"),
        (case_of("v = a[i - 1]", "cuda.syncthreads()", "a[i] = v", blocks=2), "a race"),
        (case_of("cuda.atomic.add(a, 0, 0.1)"), "a race"),
        (case_of("a[i + 3] = 1"), "out of range"),
        (case_of("a[i] = (i + 0.1) * 0.3 + 1"), "may or may not be fused"),
        (case_of("while True: pass"), "too much work"),
    ],
)
def test_the_oracle_discards_what_has_no_single_result(case, reason):
    with pytest.raises(oracle.Unspecified, match=reason):
        oracle.run(case)


def test_a_barrier_orders_the_threads_of_a_block():
    case = case_of("a[i] = i + 1", "cuda.syncthreads()", "a[i + 2] = a[1 - i]")
    assert oracle.run(case).buffers[0].tolist() == [0, 1, 2, 2, 1, 0]


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("Inputs").iterdir()))
def test_a_kernel_that_once_failed_agrees(path):
    assert generate("--replay", path).stdout == "agreed\n"
