import subprocess
import sys
from pathlib import Path

COUNT = 80


def generate(*options):
    command = [sys.executable, Path(__file__).with_name("generate.py"), *map(str, options)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_fixed_batch_agrees(tmp_path):
    result = generate("--count", COUNT, "--jobs", 2, "--large", 0.1, "--output", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith(f"{COUNT} kernels: {COUNT} agreed, 0 failed\n")
