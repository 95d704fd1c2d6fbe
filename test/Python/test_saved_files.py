"""Files as people save them mean the same through the command, the C API and Python."""

import os
import re
import sys
import unicodedata

import pytest

from . import c_api
from .processes import BUILD, cuda_headers, redirected, run

KJIT = BUILD / "bin/kjit"
PTXAS = BUILD / "assemblers/13.0/ptxas"

SOURCE = '''\
from numba import cuda, int64

HÖHE = 3

@cuda.jit(device=True)
def été(ñ, größe=2):
    """Déjà
    vu."""
    tablé = cuda.shared.array(2, int64)
    tablé[0] = ñ * größe + \\
        HÖHE
    return tablé[0] if ñ < 9 else été(ñ - 1)

@cuda.jit("void(int64)")
def über(å):
    if å > 0:
        print("""ça
fait""", été(å, größe=10))

if __name__ == "__main__":
    über[1, 1](4)
    cuda.synchronize()
'''
PRINTED = "ça\nfait 43\n"

FORMS = {
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "cr": SOURCE.replace("\n", "\r").encode(),
    "byte-order-mark": SOURCE.encode("utf-8-sig"),
    "tabs": SOURCE.replace("    ", "\t").encode(),
    "latin-1": f"# -*- coding: latin-1 -*-\n{SOURCE}".encode("latin-1"),
    "windows": f"#!python\n# coding=cp1252\n{SOURCE}".replace("\n", "\r\n").encode("cp1252"),
    "no-final-newline": SOURCE.rstrip().encode(),
    "form-feeds": SOURCE.replace("\n\n", "\n\f\n").encode(),
    "decomposed-names": unicodedata.normalize("NFD", SOURCE).replace("c\u0327", "ç").encode(),
}

FOLDERS = ["my kernels", "é日本 'a' \"b\" %s $x #1 \\ *", "new\nline", os.fsdecode(b"caf\xe9")]


def launch(path, kernel="über"):
    return run(KJIT, "run", path, "--kernel", kernel, "--grid", 1, "--block", 1, 4).stdout


def code_of(source):
    """LLVM numbers the calls in its comments, and goes on counting from one compile to the next."""
    return re.sub(r"// callseq .*", "", c_api.ptx_of(source))


def assemble(ptx, folder):
    assert ptx.isascii()
    (folder / "k.ptx").write_text(ptx)
    if not PTXAS.exists():
        pytest.skip("tools/dev fetches the assemblers")
    run(PTXAS, "-arch=sm_80", folder / "k.ptx", "-o", folder / "k.cubin")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.slow
def test_form(form, tmp_path):
    path = tmp_path / "kernel.py"
    path.write_bytes(FORMS[form])
    assert launch(path) == PRINTED
    assert code_of(FORMS[form]) == code_of(SOURCE.encode())
    assert redirected(path).stdout == PRINTED
    path.write_bytes(FORMS[form].replace(b"from numba", b"from kjit"))
    assert run(sys.executable, path).stdout == PRINTED


def test_a_kernels_name_may_be_typed_decomposed(tmp_path):
    (tmp_path / "kernel.py").write_text(SOURCE)
    assert launch(tmp_path / "kernel.py", unicodedata.normalize("NFD", "über")) == PRINTED


def test_utf16_is_refused_with_the_way_out():
    with pytest.raises(c_api.RefusedError, match="save the file as UTF-8"):
        c_api.ptx_of(SOURCE.encode("utf-16"))


@pytest.mark.parametrize("folder", FOLDERS, ids=ascii)
def test_path(folder, tmp_path):
    path = tmp_path / folder / "my kérnel.v2.py"
    path.parent.mkdir()
    path.write_text(SOURCE.replace("HÖHE = 3", "from größen import HÖHE"))
    (path.parent / "größen.py").write_text("HÖHE = 3")
    assert launch(path) == PRINTED
    assert redirected(path).stdout == PRINTED
    for opt in "03":
        assemble(c_api.ptx_of(path, lineinfo="1", opt=opt), tmp_path)


def test_names_that_ptx_spells_alike_stay_apart(tmp_path):
    names = ["é", "_C3_A9", "日本", "_"]
    kernels = [f"@cuda.jit('void(int64)')\ndef {name}(λ): print('{name}')\n" for name in names]
    path = tmp_path / "kernel.py"
    path.write_text("from numba import cuda\n" + "".join(kernels))
    ptx = run(KJIT, "compile", path, "--arch", "sm_80").stdout
    assert ptx.count(".entry") == len(names)
    assemble(ptx, tmp_path)
    assert launch(path, "日本") == "日本\n"


TEXT = "100%s %n %d%% {} \"a\" 'b' \\n \\ */ /* // ??/ é\n\t$0 @p;"


def test_text_stays_text(tmp_path):
    path = tmp_path / "a *" / '"*.py'
    path.parent.mkdir()
    path.write_text(
        "from numba import cuda\n"
        "@cuda.jit('void(int64)', lineinfo=True)\n"
        "def k(x):\n"
        f"    {TEXT!r}\n"
        f"    print({TEXT!r}, x, 'a\\0b', sep='%', end='%s\\n')  # */ \" %s\n"
        f"    raise ValueError({TEXT!r} '\\0b')\n"
    )
    done = run(KJIT, "run", path, "--kernel", "k", "--grid", 1, "--block", 1, 4, status=1)
    assert done.stdout == f"{TEXT}%4%a\\x00b%s\n"
    assert f"{TEXT}<U+0000>b" in done.stderr
    assemble(c_api.ptx_of(path), tmp_path)
    header = run(KJIT, "compile", path, "--arch", "sm_80", "--emit", "header").stdout
    assert header.isascii()
    run("cc", "-xc", "-std=c99", "-fsyntax-only", "-I", cuda_headers(), "-", input=header)
