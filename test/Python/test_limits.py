"""Past a limit, each way in gives a refusal, also on a thread with a small stack."""

import textwrap
import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from kjit import cuda, errors

from . import c_api
from .processes import BUILD, run

MANY = 100_000
SIGNATURE = "void(int64[::1], int64)"


def kernel(body, before=""):
    lines = textwrap.indent(body, "    ")
    decorator = f"@cuda.jit({SIGNATURE!r})"
    return f"from numba import *\n{before}\n{decorator}\ndef k(a, x):\n{lines}\n"


def balanced(terms):
    return f"({balanced(terms // 2)}+{balanced(terms - terms // 2)})" if terms > 1 else "x"


def device(name, body):
    return f"@cuda.jit(device=True)\ndef {name}(t): {body}\n"


TABLE = f"T = {(1,) * 4000}"

#: Those that CPython refuses too, or that only a file can hold.
SOURCES = {
    "brackets": ("too-deeply-nested", lambda: kernel(f"a[0] = {'(' * MANY}x{')' * MANY}")),
    "chain": ("too-deeply-nested", lambda: kernel("a[0] = x" + " + x" * MANY)),
    "100-MB": ("source-too-large", lambda: kernel("pass") + "#" * 100_000_000),
    "tokens": ("source-too-large", lambda: kernel("pass", "a = 1\n" * 600_000)),
    "power-in-module": ("integer-too-large", lambda: kernel("a[0] = C", "C = 2**2**40")),
    "kept-constants": ("too-complex", lambda: kernel("T", TABLE + "\nT = T" * 2000)),
    "nested-types": (
        "bad-type",
        lambda: kernel("T", "import numba\nT = int8" + "\nT = numba.types.Tuple((T,))" * 65),
    ),
}
KERNELS = {
    "balanced-sum": ("too-many-terms", lambda: kernel(f"a[0] = {balanced(MANY)}")),
    "power": ("integer-too-large", lambda: kernel("a[0] = 2**2**40")),
    "wider-argument": ("tuple-too-long", lambda: kernel("f(x)", device("f", "return f((t, t))"))),
    "deeper-argument": ("runaway-recursion", lambda: kernel("f(x)", device("f", "f((t,))"))),
    "deeper-variable": ("tuple-too-deep", lambda: kernel("t = None\nwhile x: t = (t,)")),
    "deep-tuple": ("tuple-too-deep", lambda: kernel("x = (x,)\n" * 201)),
    "kept-variables": ("too-complex", lambda: kernel("t = T\n" * 2000, TABLE)),
}
ALL = SOURCES | KERNELS


def on_small_stack(work, *arguments):
    before = threading.stack_size(128 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work, *arguments).result()
    finally:
        threading.stack_size(before)


@pytest.mark.parametrize("case", ALL)
@pytest.mark.slow
def test_command_and_c_api(case, tmp_path):
    name, source = ALL[case]
    path = tmp_path / "kernel.py"
    path.write_text(source())
    refusal = run(BUILD / "bin/kjit", "compile", path, "--arch", "sm_80", status=1).stderr
    assert f"[{name}]" in refusal and len(refusal) < 10_000
    with pytest.raises(c_api.RefusedError) as caught:
        on_small_stack(c_api.ptx_of, path)
    assert str(caught.value) == refusal
    path.unlink()


@pytest.mark.parametrize("case", KERNELS)
def test_python(case):
    name, source = KERNELS[case]
    members = {"cuda": cuda}
    exec(source().partition("\n")[2].replace(f"({SIGNATURE!r})", ""), members)
    with pytest.raises(errors.TypingError, match=rf"\[{name}\]"):
        on_small_stack(members["k"][1, 1], np.zeros(1, int), 1)


def test_a_long_chain_within_the_limit_compiles_on_a_small_stack():
    members = {}
    exec("def k(a, x): a[0] = x" + " + x" * 1500, members)
    out = np.zeros(1, int)
    on_small_stack(cuda.jit(members["k"])[1, 1], out, 2)
    assert out[0] == 3002


@pytest.mark.parametrize("pair", [lambda *items: items, namedtuple("Pair", "left right")])
def test_a_captured_tuple_that_shares_its_halves(pair):
    tree = 1
    for _ in range(60):
        tree = pair(tree, tree)

    @cuda.jit
    def k(a):
        a[0] = len(tree)

    with pytest.raises(errors.TypingError, match="items"):
        k[1, 1](np.zeros(1))
