"""A machine with any driver and GPU, and the real releases of ptxas that tools/dev fetches."""

import re
import subprocess

import pytest

from harness import BIN_DIR

LIBRARIES = BIN_DIR.parent / "test/Helpers/stand-in"
ASSEMBLERS = BIN_DIR.parent / "assemblers"

needs_stand_in = pytest.mark.skipif(not LIBRARIES.exists(), reason="needs a build folder")
needs_assemblers = pytest.mark.skipif(not ASSEMBLERS.exists(), reason="tools/dev fetches them")


def numbers(version):
    return tuple(map(int, version.split(".")))


def machine(driver, capability=90, **variables):
    """The environment of a process that is to find this driver and this GPU."""
    major, minor = numbers(driver)
    return {
        "LD_LIBRARY_PATH": str(LIBRARIES),
        "STAND_IN_VERSION": str(1000 * major + 10 * minor),
        "STAND_IN_CAPABILITY": str(capability),
        "KJIT_DEVICE": "cuda",
        "KJIT_ARCH": "",
        "KJIT_DRIVER_VERSION": "",
    } | {name: str(value) for name, value in variables.items()}


def stamps(ptx):
    """The architecture and the PTX version of each module in the text."""
    found = re.findall(r"^\.version (\S+)\n\.target (\w+)", ptx, re.MULTILINE)
    return [(arch, version) for version, arch in found]


def ptxas(release):
    return ASSEMBLERS / release / "ptxas"


def assemble(release, path):
    ((arch, _),) = stamps(path.read_text())
    command = [ptxas(release), "-O0", f"-arch={arch}", path, "-o", path.with_suffix(".cubin")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"ptxas {release}, {arch}: {done.stderr}"
