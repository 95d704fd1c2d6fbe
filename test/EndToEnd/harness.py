"""Drives the kjit command for the tests.

KJIT_BIN_DIR names the folder that holds it (default: build/bin), and KJIT_DEVICE the device that
kernels run on (default: cpu).
"""

import atexit
import os
import re
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from command_server import CommandServer

ROOT = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("KJIT_BIN_DIR", ROOT / "build" / "bin")).resolve()
DEVICE = os.environ.get("KJIT_DEVICE") or "cpu"
SECONDS_FOR_A_COMMAND = 300  # So that a hang fails.

server = CommandServer(BIN_DIR / "kjit-command-server")
atexit.register(server.stop)

# Stands above a source text that imports nothing from numba or kjit itself.
IMPORTS = """\
import math
import numpy as np
from numba import cuda, boolean, float32, float64, complex64, complex128, literal_unroll
from numba import int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16
"""

DIAGNOSTIC = re.compile(
    r"^(?P<file>.*?)(?::(?P<line>\d+):(?P<column>\d+))?: (?P<severity>error|warning): "
    r"(?P<message>(?s:.*?)) \[(?P<name>[a-z0-9-]+)\]\n(?:(?P<source>.*)\n[ \t]*\^$)?",
    re.MULTILINE,
)


@dataclass
class Diagnostic:
    file: str  # "kjit" if it has no place.
    line: int | None
    column: int | None
    severity: str
    message: str
    name: str
    source: str  # The line above the caret, stripped.


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    def diagnostics(self, severity):
        return [
            Diagnostic(
                **match.groupdict()
                | {key: match[key] and int(match[key]) for key in ("line", "column")}
                | {"source": (match["source"] or "").strip()}
            )
            for match in DIAGNOSTIC.finditer(self.stderr)
            if match["severity"] == severity
        ]

    @property
    def error(self):
        """The only error."""
        errors = self.diagnostics("error")
        assert len(errors) == 1, self.stderr
        return errors[0]

    @property
    def warnings(self):
        return self.diagnostics("warning")

    @property
    def allocations(self):
        return int(re.search(r"^allocations: (\d+)$", self.stdout, re.MULTILINE)[1])

    @property
    def frees(self):
        return int(re.search(r"^frees: (\d+)$", self.stdout, re.MULTILINE)[1])


def signature_of(*args):
    """Numba's spelling of the types that `Kjit.run` would pass for these values."""

    def time_type(match):
        return f"NP{match[1].title()}('{match[2]}')"

    def spell(value):
        name = re.sub(r"(datetime|timedelta)64\[(.*)\]", time_type, np.asarray(value).dtype.name)
        if not isinstance(value, np.ndarray):
            return name
        if value.dtype.names:
            name = f"dtype({value.dtype.descr}, align={value.dtype.isalignedstruct})"
        axes = [":"] * value.ndim or ["()"]
        if value.ndim:
            axes[0 if np.isfortran(value) else -1] = "::1"
        return f"{name}[{', '.join(axes)}]"

    return f"void({', '.join(map(spell, args))})"


def find_ptxas():
    roots = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    candidates = [os.environ.get("KJIT_PTXAS"), "ptxas"]
    candidates += [f"{root}/bin/ptxas" for root in roots if root]
    candidates += BIN_DIR.parent.glob("venv/lib/*/site-packages/nvidia/cu13/bin/ptxas")
    for candidate in candidates:
        if candidate and (path := shutil.which(candidate)):
            return path
    pytest.skip("no ptxas is installed")


def commas(extents):
    return ",".join(map(str, np.atleast_1d(extents)))


def common_options(opt, defines):
    options = [] if opt is None else [f"-O{opt}"]
    return options + [f"-D{name}={value}" for name, value in (defines or {}).items()]


def environment(changes):
    return os.environ | {"KJIT_DEVICE": DEVICE} | (changes or {})


def result_of(done, status):
    assert "internal error" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return Result(done.returncode, done.stdout or "", done.stderr)


class Kjit:
    """The command, working in one test's own folder.

    A `source` is the path of a file, or Python text. Every call asserts its exit `status`.
    Calling this object starts `kjit` itself. Its methods `run` and `compile` give their command
    lines to one process, which all tests share.
    """

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, status=0, env=None, **options):
        done = subprocess.run(
            [BIN_DIR / "kjit", *map(str, words)],
            cwd=self.folder,
            env=environment(env),
            timeout=SECONDS_FOR_A_COMMAND,
            check=False,
            encoding="utf-8",
            errors="replace",
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )
        return result_of(done, status)

    def in_shared_process(self, *words, status=0, env=None):
        words = ["kjit", *map(str, words)]
        done = server.run(words, self.folder, environment(env), SECONDS_FOR_A_COMMAND)
        if done.returncode and words[1] == "run" and DEVICE != "cpu":
            server.stop()  # A fault on a GPU spoils the context.
        return result_of(done, status)

    def write(self, source, name="kernel.py"):
        """Saves dedented text, under IMPORTS unless it imports numba or kjit. Gives its path."""
        if isinstance(source, Path):
            return source
        text = textwrap.dedent(source).lstrip("\n")
        if not re.search(r"^(from|import) (numba|kjit)\b", text, re.MULTILINE):
            text = IMPORTS + text
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def run(
        self, source, *args, kernel=None, grid=1, block=1, shared=0, opt=None, defines=None, **call
    ):
        """Launches `kernel`, or else the source's last function, and asserts that nothing leaks.

        Arrays are updated in place. The kernel gets a contiguous copy of each, in Fortran order if
        the array has that, and one array for an object that is passed twice. NumPy scalars keep
        their type; Python's are bool, int64, float64 and complex128; a str is an ARG as it is.
        """
        path = self.write(source)
        kernel = kernel or re.findall(r"^def (\w+)", path.read_text("utf-8"), re.MULTILINE)[-1]
        arrays = {}

        def word(value):
            if isinstance(value, np.ndarray):
                file, _ = arrays.setdefault(id(value), (f"array{len(arrays)}.npy", value))
                np.save(self.folder / file, value)
                return f"{'inout' if value.flags.writeable else 'in'}:{file}"
            if isinstance(value, np.generic):
                return f"{value.dtype.name}:{value.item()!r}"
            return str(value)

        result = self.in_shared_process(
            *("run", path, "--kernel", kernel, "--stats", "--shared", shared),
            *("--grid", commas(grid), "--block", commas(block)),
            *common_options(opt, defines),
            *map(word, args),
            **call,
        )
        for file, array in arrays.values():
            if array.flags.writeable:
                saved = np.load(self.folder / file)
                # NumPy reads bfloat16 back as raw bytes.
                array[...] = saved.view(array.dtype) if saved.dtype == "V2" else saved
        if result.status == 0 or result.stdout:
            assert result.allocations == result.frees
        return result

    def run_error(self, source, *args, **options):
        """As `run`, for a launch that must fail. Gives its one error."""
        return self.run(source, *args, status=1, **options).error

    def compile(self, source, sig=None, **options):
        """Gives the text that `emit` asks for."""
        return self.compile_result(source, sig, **options).stdout

    def compile_error(self, source, sig=None, **options):
        """As `compile`, for a source that must be refused. Gives its one error."""
        return self.compile_result(source, sig, status=1, **options).error

    def compile_result(
        self,
        source,
        sig=None,
        kernel=None,
        emit="ptx",
        arch="sm_90",
        opt=None,
        defines=None,
        **call,
    ):
        return self.in_shared_process(
            *("compile", self.write(source), "--emit", emit, "--arch", arch),
            *(["--kernel", kernel] if kernel else []),
            *(["--sig", sig] if sig else []),
            *common_options(opt, defines),
            **call,
        )

    def assemble(self, ptx):
        """Gives the cubin that the real ptxas makes of `ptx`."""
        arch = re.search(r"^\.target (\w+)", ptx, re.MULTILINE)[1]
        (self.folder / "assembled.ptx").write_text(ptx, encoding="utf-8")
        done = subprocess.run(
            [find_ptxas(), f"-arch={arch}", "assembled.ptx", "-o", "assembled.cubin"],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return (self.folder / "assembled.cubin").read_bytes()

    def files(self):
        """Every file in the folder, with its contents."""
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}
