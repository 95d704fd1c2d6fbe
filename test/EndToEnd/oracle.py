"""Runs a kernel's own text in Python with NumPy, to say what kjit should give."""

import copy
import math
import re
import textwrap
import warnings
from types import SimpleNamespace

import numpy as np

# A kernel under test takes `log` first, and appends whatever it wants compared.
LOGGING = """
@cuda.jit(device=True)
def put(log, value):
    log[0] += 1
    log[int(log[0])] = value

@cuda.jit(device=True)
def show(log, a):
    put(log, a.itemsize)
    put(log, a.dtype in (np.int8, np.int16, np.int32, np.int64))
    put(log, a.dtype in (np.float32, np.float64))
    put(log, a.ndim)
    for extent in a.shape:
        put(log, extent)
    if a.ndim == 0:
        put(log, a[()])
    else:
        for position in range(a.size):
            put(log, element(a, position))

@cuda.jit(device=True)
def element(a, position):
    if a.ndim == 1:
        return a[position]
    rest, k = divmod(position, a.shape[-1])
    if a.ndim == 2:
        return a[rest, k]
    return a[rest // a.shape[1], rest % a.shape[1], k]
"""


def showing(parameters, expressions):
    """A kernel that logs the type, the shape and the elements of each expression."""
    if isinstance(expressions, str):
        expressions = [text.strip() for text in re.split(r"[;\n]", expressions) if text.strip()]
    body = "".join(f"    show(log, np.asarray({text}))\n" for text in expressions)
    return f"@cuda.jit\ndef k(log, {parameters}):\n{body}"


def jit(function=None, **options):
    return function if callable(function) else jit


def run_in_python(source, *args):
    """Calls the source's last function, as one thread."""
    storage = SimpleNamespace(array=np.zeros)
    scope = {"math": math, "np": np, "boolean": np.bool_, "literal_unroll": iter}
    scope["cuda"] = SimpleNamespace(jit=jit, local=storage, shared=storage)
    scope |= {name: np.dtype(name).type for name in re.findall(r"\b(?:u?int|float)\d+\b", source)}
    exec(source, scope)
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        scope[re.findall(r"^def (\w+)", source, re.MULTILINE)[-1]](*args)


def agrees(kjit, opt, source, *args, log=np.int64, rtol=0):
    """Asserts that the log and every array end as they do in Python. Gives the launch's result."""
    source = LOGGING + textwrap.dedent(source)
    actual = [np.zeros(1 << 18, log), *args]
    expected = copy.deepcopy(actual)
    run_in_python(source, *expected)
    assert expected[0][0] or any(isinstance(arg, np.ndarray) for arg in args)
    result = kjit.run(source, *actual, opt=opt)
    for got, wanted in zip(actual, expected, strict=True):
        if rtol:
            np.testing.assert_allclose(got, wanted, rtol=rtol)
        else:
            np.testing.assert_array_equal(got, wanted)
    return result
