"""Importing kjit leaves the rest of the process as it was."""

import shutil
import sys

import pytest

from processes import run, write


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_later_module_gets_its_own_newer_cxx_library(tmp_path):
    """So Numba and PyTorch do in a conda environment."""
    write(tmp_path / "newer.c", "int from_the_future(void) { return 7; }")
    write(tmp_path / "user.c", "int from_the_future(void); int f() { return from_the_future(); }")
    compile_ = ("cc", "-shared", "-fPIC", "-o")
    run(*compile_, "libstdc++.so.6", "newer.c", "-Wl,-soname,libstdc++.so.6", cwd=tmp_path)
    run(*compile_, "user.so", "user.c", "libstdc++.so.6", f"-Wl,-rpath,{tmp_path}", cwd=tmp_path)
    program = "import kjit, ctypes; print(ctypes.CDLL('./user.so').f())"
    assert run(sys.executable, "-c", program, cwd=tmp_path).stdout == "7\n"


@pytest.mark.skipif(not shutil.which("readelf"), reason="needs binutils")
def test_the_interpreters_own_library_folder_is_searched():
    """The dynamic linker passes over a program's RPATH for a module that has a RUNPATH."""
    from kjit import _native

    dynamic = run("readelf", "--dynamic", "--dyn-syms", "--wide", _native.__file__).stdout
    assert "RUNPATH" not in dynamic
    symbols = [line.split() for line in dynamic.splitlines() if " DEFAULT " in line]
    assert [words[7] for words in symbols if words[6] != "UND"] == ["PyInit__native"]


def test_what_another_interpreter_compiles_is_not_recorded():
    module = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    program = f"""
import {module} as interpreters
from kjit._frontend import sources

def count():
    return sum(text == b"def marked(): pass" for _, text, _ in sources._records)

other = interpreters.create()
interpreters.run_string(other, "for i in range(50): exec('def marked(): pass'); print(end='.')")
interpreters.destroy(other)
print(count())
exec("def marked(): pass")
print(count())
"""
    assert run(sys.executable, "-c", program).stdout == "." * 50 + "0\n1\n"
