"""Compiles moving_average.py, runs it, and checks the result against NumPy.

Usage: python demo.py PATH_OF_KJIT
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

KERNEL_FILE = Path(__file__).resolve().with_name("moving_average.py")
SIZE = 1000
RADIUS = 3


def demonstrate(kjit: Path, folder: Path) -> bool:
    def call(command: str, options: str) -> None:
        arguments = [command, str(KERNEL_FILE), *options.split()]
        print(f"\n$ kjit {shlex.join(arguments)}", flush=True)
        subprocess.run([kjit, *arguments], cwd=folder, check=True)

    print(KERNEL_FILE.read_text(), end="")

    call("compile", "--verbose -o kernel.ptx")
    ptx = (folder / "kernel.ptx").read_text().splitlines()
    print(f"kernel.ptx has {len(ptx)} lines, under this header:")
    for line in ptx:
        if line.startswith((".version", ".target")):
            print(f"    {line}")

    x = np.random.default_rng(0).random(SIZE, np.float32)
    np.save(folder / "x.npy", x)
    call(
        "run",
        f"--kernel moving_average --grid {-(-SIZE // 256)} --block 256 --stats "
        f"in:x.npy {RADIUS} out:y.npy:float32[{SIZE}]",
    )

    result = np.load(folder / "y.npy")
    expected = np.array([x[max(i - RADIUS, 0) : i + RADIUS + 1].mean() for i in range(SIZE)])
    agrees = np.allclose(result, expected, rtol=1e-5, atol=0)
    print(f"\nkjit:  {result[:4]} ...\nNumPy: {expected[:4]} ...")
    print(f"All {SIZE} values agree with NumPy." if agrees else "The result differs from NumPy's.")
    return agrees


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory() as folder:
        try:
            return 0 if demonstrate(Path(sys.argv[1]).resolve(), Path(folder)) else 1
        except subprocess.CalledProcessError:
            return 1  # kjit has said why.


if __name__ == "__main__":
    sys.exit(main())
