"""The Python lines in PTX."""

import re
import runpy
import shutil

import pytest

from kjit import cuda

from .processes import BUILD, run, write

HELPER = """\
    import math
    from kjit import cuda

    @cuda.jit(device=True)
    def größe(x, i):
        return math.sqrt(x[i])
"""
KERNEL = """\
    from kjit import cuda
    from helper import größe

    def kernel(x, n, z):
        i = cuda.grid(1)
        x[i] = größe(x, i + 1)
        z[i] = z[0] / z[1]
        n[i] = n[0] ** n[1]

    jitted = cuda.jit("void(f8[:], i8[:], c16[:])")(kernel)
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    folder = tmp_path / 'é"\\'
    write(folder / "helper.py", HELPER)
    monkeypatch.syspath_prepend(folder)
    return write(folder / "main.py", KERNEL)


def lines_of(ptx, instruction):
    """The file's name and the line for each use of an instruction."""
    files = dict(re.findall(r'\.file\s+(\d+) ".*/%C3%A9%22%5C/(.*)"', ptx))
    assert len(files) == ptx.count(".file")
    found, place = set(), None
    for line in ptx.splitlines():
        if match := re.match(r"\s*\.loc\s+(\d+) (\d+)", line):
            place = (files[match[1]], int(match[2]))
        elif line.strip().startswith(instruction):
            found.add(place)
    return found


def instructions(ptx):
    return re.findall(r"^\t([a-z@].*;)", ptx, re.MULTILINE)


def test_lines_follow_inlining_and_skip_the_prelude(source):
    command = [BUILD / "bin/kjit", "compile", source.name]
    plain = run(*command, cwd=source.parent).stdout
    ptx = run(*command, "--lineinfo", cwd=source.parent).stdout
    assert ".loc" not in plain and ptx.isascii()
    assert lines_of(ptx, "sqrt.") == {("helper.py", 6)}
    assert re.search(r"\.loc\s+2 6 \d+, function_name \S+, inlined_at 1 6 12\n", ptx)
    assert lines_of(ptx, "div.rn") == {("main.py", 7)}
    assert lines_of(ptx, "st.global") == {("main.py", line) for line in (6, 7, 8)}
    assert len(instructions(ptx)) == len(instructions(plain))


@pytest.mark.parametrize(
    ("options", "for_debugger"),
    [
        ({"lineinfo": True}, False),
        ({"lineinfo": True, "opt": False}, False),
        ({"debug": True}, False),
        ({"debug": True, "opt": False}, True),
    ],
)
def test_options(source, options, for_debugger):
    members = runpy.run_path(str(source))
    [signature] = members["jitted"].signatures
    overload = cuda.jit(members["kernel"], **options).compile(signature)
    ptx = overload.inspect_asm((9, 0))
    assert ptx.isascii() and "<prelude>" not in ptx
    assert (".target sm_90, debug" in ptx) == (".debug_info" in ptx) == for_debugger
    assert re.search(r'\.file.*/helper\.py"', ptx) and re.search(r"\.loc\s+\d 8 ", ptx)
    if shutil.which("ptxas"):
        assert b".debug_line" in overload.get_cubin((9, 0))
