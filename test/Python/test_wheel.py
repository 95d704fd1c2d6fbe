"""A wheel of the build folder's binaries works alone in a new environment."""

import re
import sys
import zipfile
from pathlib import Path

import pytest

import kjit
from processes import BUILD, ROOT, environment_with_numpy, redirected, run, write

pytestmark = pytest.mark.skipif(
    not (BUILD / "cmake_install.cmake").exists(), reason="needs a build folder"
)

PROGRAM = """
    import numpy as np
    from numba import cuda

    @cuda.jit
    def square(x):
        x[cuda.grid(1)] **= 2

    x = np.arange(4)
    square[1, 4](x)
    print(x, cuda.__file__)
"""
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
CLEAN = dict.fromkeys(["PYTHONPATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CUDA_HOME", "CUDA_PATH"])


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    settings = {
        "build-dir": folder / "build",
        "cmake.source-dir": ROOT / "tools/dev-support/repack",
        "cmake.define.KJIT_BUILT": BUILD,
    }
    options = [f"--config-settings={name}={value}" for name, value in settings.items()]
    run(*PIP, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, *options, ROOT)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    python, site = environment_with_numpy(tmp_path_factory.mktemp("a b"))
    run(*PIP, "--python", python, "install", "--no-index", wheel, env=CLEAN)
    return python, site


def test_contents(wheel):
    assert wheel.stat().st_size < 30_000_000
    with zipfile.ZipFile(wheel) as archive:
        assert {"kjit/py.typed", "kjit/_native/__init__.pyi"} <= set(archive.namelist())
        assert b"NRT_decref" in archive.read("kjit/cuda/memory_management/nrt.cuh")
        metadata = archive.read(f"kjit-{kjit.__version__}.dist-info/METADATA").decode()
    assert re.findall(r"^Requires-Dist: (\w+)[^;\n]*$", metadata, re.MULTILINE) == ["numpy"]
    assert re.findall(r"Provides-Extra: (.*)", metadata) == ["cu12", "cu13"]


def test_binaries_need_only_each_other_and_the_base_system(installed):
    _, site = installed
    (native,) = site.glob("kjit/_native*.so")
    for binary in (native, site / "kjit/bin/kjit"):
        needed = dict(
            re.findall(r"lib(\S+)\.so\S* => (.*) \(", run("ldd", binary, env=CLEAN).stdout)
        )
        assert Path(needed.pop("kjit")).samefile(site / "kjit/lib/libkjit.so")
        assert set(needed) <= {"c", "gcc_s", "m", "z", "zstd"}


def test_runs_a_kernel_in_a_child_process(installed, tmp_path):
    python, site = installed
    script = write(tmp_path / "program.py", PROGRAM)
    source = f"import subprocess, sys; subprocess.run([sys.executable, '-I', {str(script)!r}])"
    done = redirected("-c", source, python=python, env=CLEAN, cwd=tmp_path)
    assert (done.stdout, done.stderr) == (f"[0 1 4 9] {site}/kjit/cuda/__init__.py\n", "")


def test_command(installed):
    command = installed[0].with_name("kjit")
    assert run(command, "--version", env=CLEAN).stdout == f"kjit {kjit.__version__}\n"
    done = run(command, "compile", ROOT / "examples/moving_average.py", "--arch=sm_80", env=CLEAN)
    assert ".target sm_80" in done.stdout
    run(command, "--no-such-option", env=CLEAN, status=2)


@pytest.mark.parametrize("folder", ["cu13", "cuda_nvcc"])
def test_finds_libdevice_where_the_extras_put_it(installed, tmp_path, folder):
    python, site = installed
    source = write(
        tmp_path / "sine.py",
        """
        import math
        from numba import cuda

        @cuda.jit("void(float64[:])")
        def sine(x):
            x[0] = math.sin(x[0])
        """,
    )
    # A toolkit elsewhere would serve too. The error for this damaged file shows who was chosen.
    libdevice = write(site / "nvidia" / folder / "nvvm/libdevice/libdevice.10.bc", "damaged")
    done = run(python.with_name("kjit"), "compile", source, "--arch=sm_80", env=CLEAN, status=None)
    libdevice.unlink()
    assert f"nvidia/{folder}/nvvm/libdevice" in done.stderr
