"""The benchmark's harness. Nothing here needs a GPU or asserts a time."""

import json
import re
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from common import report, twins
from common.peers import Loader
from kjit import cuda
from processes import BUILD, ROOT, run
from rows import ROWS, growth, kernels
from workloads.assorted_cases import ASSORTED
from workloads.cases import WORKLOADS, relative_error

PAGE = ROOT / "docs/performance.md"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
PEERS = {"NVRTC": "13.0", "numba-cuda": "0.30.4"}
TIMES = {
    "saxpy": {"kjit": 0.001, "twin": 0.004, "numba-cuda": 0.002, "bytes": 2e9},
    "dilate": {"kjit": 0.005, "twin": 0.004, "numba-cuda": 0.005},
    "edit_distance": {"kjit": 0.007, "twin": 0.005, "note": "does not compile"},
}
OUTCOME = {"machine": "a card", "peers": PEERS, "data": {"copy": 4e12, "times": TIMES}}
ON_A_LAPTOP = {
    "kernels": {"skipped": "no GPU"},
    "memory": {"machine": "a laptop", "peers": {}, "data": {"peaks": {"saxpy": 123}}},
}


def bench(*arguments, **options):
    return run(sys.executable, ROOT / "benchmarks/bench.py", *arguments, env=NO_GPU, **options)


def verdicts(markdown):
    table = markdown[markdown.index("| what |") :].splitlines()[2:]
    return [tuple(cell.strip() for cell in line.split("|")[4:6]) for line in table]


def judged(outcome):
    return verdicts(report.targets_table([ROWS["kernels"]], {"kernels": outcome}))


def test_a_missing_gpu_or_peer_is_marked(tmp_path):
    if not (BUILD / "bin/kjit-bench").exists():
        pytest.skip("kjit-bench is not built")
    rows = ["gpu", "compile", "simulator", "prange", "memory"]
    without = [f"--without={peer}" for peer in ["NVRTC", "numba-cuda", "numba-cuda-mlir", "Numba"]]
    output = bench(*rows, "saxpy", *without, "--json", tmp_path / "results.json").stdout

    *unmeasured, memory = [verdict for _, verdict in verdicts(output)]
    assert {verdict.removeprefix("not measured: no ") for verdict in unmeasured} == {
        *("GPU", "NVRTC", "numba-cuda", "numba-cuda-mlir", "Numba")
    }
    assert memory in ("met", "**missed**")
    saved = json.loads((tmp_path / "results.json").read_text())
    assert saved["kernels"]["skipped"] == "no GPU"
    for row in ["compile", "simulator", "prange"]:
        assert {name: [*entry] for name, entry in saved[row]["data"]["times"].items()} == {
            "saxpy": ["kjit"]
        }


def test_names_choose_the_rows_and_their_peers():
    assert bench("--list-peers", "prange", "launch").stdout == "numba\n"
    assert "'saxpi' is no row and no kernel" in bench("saxpi", status=2).stderr


def test_targets_are_judged():
    assert judged(OUTCOME) == [
        ("0.759 (over 3)", "met"),
        ("1.25 (dilate)", "**missed**"),
        ("1.40 (edit_distance)", "met"),
        ("1.00 (dilate)", "met"),
    ]


def test_no_target_is_met_if_a_kernel_failed():
    outcome = OUTCOME | {"data": OUTCOME["data"] | {"faults": {"matmul": "wrong"}}}
    assert report.has_failed(outcome)
    assert judged(outcome) == [("", "failed: matmul")] * 4


def test_outputs_are_compared_from_the_same_start():
    workload = ASSORTED["momentum_step"]
    case = workload.make(False)
    arguments = [cuda.to_device(value) if np.ndim(value) else value for value in case.args]
    kernel = Loader("kjit").kernel(workload.file, "momentum_step")[case.grid, case.block]
    launches = {
        "twin": lambda: kernel(*arguments),
        "same": lambda: kernel(*arguments),
        "idle": lambda: None,
        "nan": lambda: kernel(arguments[0], np.float32("nan"), *arguments[2:]),
    }
    outputs = {who: kernels.outputs_of(call, case, arguments) for who, call in launches.items()}
    assert relative_error(outputs["same"][-1], case.reference()) <= case.tolerance
    assert kernels.disagreements(outputs, case.tolerance).keys() == {"idle", "nan"}


def test_each_workload_has_a_twin_of_its_own():
    for name, workload in (WORKLOADS | ASSORTED).items():
        assert re.findall(r"(?m)^KERNEL (\w+)", twins.source_of(workload.twins, name)) == [name]


@pytest.mark.parametrize("name", growth.PROGRAMS)
def test_the_growing_programs_use_their_last_statement(name):
    loader, (write, _) = Loader("kjit"), growth.PROGRAMS[name]
    results = set()
    for count in (3, 4):
        out = np.zeros(8)
        loader.load(growth.IMPORTS + write(count)).kernel[1, 1](np.arange(2.0, 10), out)
        results.add(out[0])
    assert len(results) == 2


def publish(folder, *runs, **options):
    """The page, after the runs were published to a copy of it."""
    page = shutil.copy(PAGE, folder / "page.md")
    for number, outcomes in enumerate(runs):
        (folder / f"{number}.json").write_text(json.dumps(outcomes))
    files = sorted(folder.glob("*.json"))
    run(sys.executable, ROOT / "benchmarks/publish.py", *files, "--page", page, **options)
    return page.read_text()


def test_the_page_and_the_chart_are_written_from_several_runs(tmp_path):
    text = publish(tmp_path, {"kernels": OUTCOME, "assorted": OUTCOME}, ON_A_LAPTOP)
    assert "| saxpy | 1.00 | 4.00 | 2.00 | 0.250 | 0.500 | 2,000 | 50% |" in text
    assert "On a card; NVRTC 13.0, numba-cuda 0.30.4." in text
    assert "| 123 (saxpy) | **missed** |" in text
    labels = set(ElementTree.parse(tmp_path / "page.svg").getroot().itertext())
    assert {"saxpy", "0.250", "0.500", "edit_distance", "1.40"} <= labels


def test_what_no_run_measured_stays_on_the_page(tmp_path):
    lines = publish(tmp_path, ON_A_LAPTOP).splitlines()
    before = PAGE.read_text().splitlines()
    changed = [new for new, old in zip(lines, before, strict=True) if new != old]
    assert len(changed) == 5
    assert all("123" in line or line == "On a laptop." for line in changed)
    assert not (tmp_path / "page.svg").exists()


def test_half_of_the_chart_is_not_published(tmp_path):
    assert publish(tmp_path, {"kernels": OUTCOME}, status=1) == PAGE.read_text()
