"""The import and the first kernel in a new process, less the making of the context."""

import os
import sys
import tempfile

from common.peers import PACKAGES
from common.processes import output_of
from common.row import Data, Request, Row, Target, Unit, markdown, number
from workloads.cases import FOLDER

STEPS = ["import NumPy", "import the compiler", "first kernel"]
ROUNDS = 3


def _run(compiler: str) -> list[float]:
    output = output_of(sys.executable, "-P", FOLDER / "first_kernel.py", PACKAGES[compiler])
    return [float(word) for word in output.split()]


def measure(request: Request) -> Data:
    os.environ["KJIT_DEVICE"] = "cuda"
    compilers = ["kjit", *request.peers]
    with tempfile.TemporaryDirectory(prefix="kjit-bench-") as folder:
        # The first round leaves Python's bytecode, as an installation usually has it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        _, *rounds = [{name: _run(name) for name in compilers} for _ in range(1 + ROUNDS)]
    return {
        name: sorted((runs[name] for runs in rounds), key=sum)[ROUNDS // 2] for name in compilers
    }


def table(data: Data) -> str:
    lines = [
        [compiler, *(number(seconds, 1e3) for seconds in [*steps, sum(steps)])]
        for compiler, steps in data.items()
    ]
    return markdown(["compiler", *(f"{step}, ms" for step in [*STEPS, "in all"])], lines)


def _speedup(data: Data) -> tuple[float, str]:
    ours, theirs = data["kjit"], data["numba-cuda"]
    without_numpy = number(sum(theirs[1:]) / sum(ours[1:]))
    return sum(theirs) / sum(ours), f"{without_numpy} if NumPy is loaded already"


STARTUP = Row(
    "startup",
    measure,
    table,
    [
        Target(
            "import and first kernel",
            "numba-cuda",
            10,
            Unit.TIMES_FASTER,
            _speedup,
            needs=["numba-cuda"],
        )
    ],
    needs_gpu=True,
    peers=["numba-cuda"],
)
