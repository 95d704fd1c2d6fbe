import subprocess
import sys
from pathlib import Path

import numpy as np

from kernelgen.chains import kernels, operations, shapes
from kernelgen.chains.shapes import Chain, Node


def test_a_part_of_the_sweep_is_clean():
    command = [sys.executable, Path(__file__).with_name("sweep.py"), "--kernels=1", "--random=300"]
    result = subprocess.run([*command, "-j2"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    count = len(operations.TYPES) * kernels.CHAINS_IN_A_KERNEL
    assert result.stdout.endswith(f"{count} chains: 0 wrong; 0 kernels did not run\n")


def test_the_sweep_holds_the_maximum_of_negated_elements():
    load = Node("load", "int32")
    turn = Node("max", "int32", (Node("top", "int32"), Node("negate", "int32", (load,))))
    assert Chain(turn, load, 4) in shapes.Shapes("int32", 0).chains(0)


def test_a_wrong_operation_is_found_and_cut_down(monkeypatch):
    wrong = operations.OPERATIONS["abs"]._replace(compute=np.positive)
    monkeypatch.setitem(operations.OPERATIONS, "abs", wrong)
    load = Node("load", "int16")
    right = Node("add", "int16", (load, load))
    chains = shapes.numbered([Chain(right), Chain(Node("abs", "int16", (right,)))])
    [failure] = kernels.failures(chains, 0)
    assert failure.levels == ("-O0", "-O3")
    assert kernels.cut_down(failure, 0).chain.operations == [("abs", "int16")]
