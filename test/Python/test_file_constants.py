"""A file's constant is the one that Python has, or else it is refused."""

import importlib
import re
import sys

import numpy as np
import pytest

from .c_api import RefusedError, ptx_of
from .processes import write

PROGRAM = """\
import importlib, os, sys
import numpy as np
from kjit import cuda
{}
@cuda.jit("void(int64[::1])")
def k(out):
    out[0] = 1000 + N
"""

FILES = {
    "settings": "N = 8\nMODES = [1]\n_HIDDEN = 3",
    "hidden": "__all__ = []\nN = 99",
    "listed": "__all__ = ('_M', 'N')\n_M = 5\nN = 6\nOTHER = 7",
    "grown": "__all__ = []\n__all__.append('N')\nN = 9",
    "relay": "from settings import *\nimport settings as renamed",
    "maybe": "import os\nif os.sep == '?':\n    N = 9",
    "computed": "globals().update(dict.fromkeys('N', 9))",
    "patcher": "import settings\nsettings.N = 77",
    "indirect": "import patcher",
    "appender": "from settings import MODES as modes\nmodes.append(5)",
    "caller": "import sys\nsys.modules['program'].N = 77",
    "setter": "def put(to):\n    to.N = 77",
    "early": "N = 1\nimport circle\nN = 2",
    "circle": "from early import N",
    "package/__init__": "from .values import *\nfrom . import tools",
    "package/values": "N = 12",
    "package/tools": "from . import values\nfrom package import N",
    "package/patcher": "from . import values\nvalues.N = 77",
    "package/optional": "N = 4\ntry:\n    from .local import *\nexcept ImportError:\n    pass",
    "elsewhere/settings": "N = 77",
}

# The statements before the kernel; " | " ends a line. Then the N that Python has.
AGREED = [
    ("N = 4 | from settings import *", 8),
    ("from settings import * | N = 4", 4),
    ("N = len(sys.argv) | from settings import *", 8),
    ("from settings import * | from hidden import *", 8),
    ("_HIDDEN = 4 | from settings import * | N = _HIDDEN", 4),
    ("OTHER = 1 | from listed import * | N = N + _M + OTHER", 12),
    ("from grown import *", 9),
    ("N = 4 | from relay import *", 8),
    ("N = 8 | if os.sep: |  from settings import *", 8),
    ("from string import * | N = 4", 4),
    ("from computed import * | N = 4", 4),
    ("e = 5 | from math import * | N = int(e)", 2),
    ("N = 4 | from numpy import *", 4),
    ("from package import *", 12),
    ("from package.tools import N", 12),
    ("from package.optional import N", 4),
    ("import patcher | N = 4", 4),
    ("import settings | settings.OTHER = 1 | N = settings.N", 8),
    ("import settings | print(settings, vars(settings), dir(settings)) | N = settings.N", 8),
    ("import settings | def f(settings): |  settings.N = 1 | N = settings.N", 8),
    ("N = 4 | class A: |  def __init__(self, **k): |   self.N = 1; vars(self).update(k)", 4),
    ("N = 4 | def f(a, k): |  a.N = 1; setattr(a, k, 1); vars(a).clear(); locals()[k] = 1", 4),
    ("N = 4 | print(sorted(globals()), 'N' in vars(), '{N}'.format(**globals()))", 4),
    ("N = 4 | def f(k): |  return globals()[k](), eval(k), globals().get(k)", 4),
    ("N = 4 | import timeit | timeit.timeit('N', globals=globals(), number=1)", 4),
    ("N = 4 | globals()['M'] = 1 | globals().update(K=2) | exec('J = N')", 4),
    ("N = 4 | for i in range(2): |  globals()[f'kernel_{i}'] = i", 4),
    ("N = 4 | exec('N = 8', {}) | def f(app, text): |  app.exec(text); exec(text, {})", 4),
    ("N = 4 | def f(): |  N = 5; del N", 4),
    ("N = 4 | names = {'a': 1, **globals()}", 4),
    ("def f(): |  np.float = float | N = int(np.pi)", 3),
    ("sys.path.insert(0, os.path.dirname(__file__)) | from settings import N", 8),
    ("MODES = [1, 5] | print(MODES, len(MODES), MODES[0], [*MODES]) | N = 5 in MODES", 1),
    ("MODES = [1] | def f(): |  MODES = []; MODES.append(5) | N = 5 in MODES", 0),
    ("from settings import MODES | for m in MODES: pass | N = 1 in MODES", 1),
    ("M = 3 | class Config: |  K = M |  M = 5 |  N: int = K + M | N = Config.N", 8),
    ("def f(x=1): pass | f.__doc__ = '' | N = 4 if f else 5", 4),
]

REFUSED = [
    ("N = 4 | try: |  from settings import * | except ImportError: |  pass", 8),
    ("N = 4 | for _ in 'a': |  from settings import *", 8),
    ("N = 4 | from grown import *", 9),
    ("N = 4 | from maybe import *", 4),
    ("N = 4 | from computed import *", 9),
    ("SEEK_END = 4 | from io import * | N = SEEK_END", 2),
    ("import patcher | from settings import N", 77),
    ("import indirect | from settings import *", 77),
    ("importlib.import_module('patcher') | from settings import N", 77),
    ("def f(): |  import patcher | f() | from settings import N", 77),
    ("import package.patcher | from package.values import N", 77),
    ("N = 4 | import caller", 77),
    ("import early | from circle import N", 1),
    ("import settings as s | s.N += 1 | N = s.N", 9),
    ("import settings | s = settings | s.N = 77 | N = settings.N", 77),
    ("import settings, setter | setter.put(settings) | N = settings.N", 77),
    ("import relay, settings | relay.renamed.N = 77 | N = settings.N", 77),
    ("import settings | setattr(settings, 'N', 77) | N = settings.N", 77),
    ("import settings | for k in 'N': setattr(settings, k, 77) | N = settings.N", 77),
    ("import settings | settings.__setattr__('N', 77) | N = settings.N", 77),
    ("import settings | settings.__dict__['N'] = 77 | N = settings.N", 77),
    ("import settings | vars(settings).update({'N': 77}) | N = settings.N", 77),
    ("from unittest import mock | mock.patch('settings.N', 7).start() | from settings import N", 7),
    ("import patcher as p | sys.modules['settings'] = p.settings | from settings import N", 77),
    ("sys.path.insert(0, os.path.dirname(__file__) + '/elsewhere') | from settings import N", 77),
    ("N = 4 | sys.modules[__name__].N = 8", 8),
    ("N = 4 | me = sys.modules[__name__] | setattr(me, 'N', 8)", 8),
    ("N = 4 | import program | program.N = 8", 8),
    ("N = 4 | globals().update(N=8)", 8),
    ("globals()['N'] = 8", 8),
    ("N = 4 | names = globals() | names['N'] = 8", 8),
    ("N = 4 | for k in 'N': locals()[k] = 8", 8),
    ("N = 4 | vars().update(**{'N': 8})", 8),
    ("N = 4 | def f(): |  sys._getframe(1).f_globals['N'] = 8 | f()", 8),
    ("N = 4 | def f(): pass | f.__globals__['N'] = 8", 8),
    ("N = 4 | exec('N = 8')", 8),
    ("N = 4 | exec('N = %d' % 8)", 8),
    ("N = 4 | def f(text): |  exec(text, globals()) | f('N = 8')", 8),
    ("exec('import patcher') | from settings import N", 77),
    ("N = 4 | def f(x=(N := 8)): pass", 8),
    ("N = 4 | {'a': globals()}['a']['N'] = 8", 8),
    ("import math | def f(): |  math.pi = 4 | N = int(math.pi)", 3),
    ("abs = max | del abs | N = abs(-3)", 3),
    ("if os.sep == '?': |  min = max | N = min(1, 2)", 1),
    ("try: |  from math import nothing |  N = 1 | except ImportError: |  N = 2", 2),
    ("MODES = [1] | MODES.append(5) | N = 5 in MODES", 1),
    ("MODES = [1] | MODES[0] = 5 | N = 5 in MODES", 1),
    ("MODES = [1] | del MODES[:] | N = bool(MODES)", 0),
    ("MODES = [1] | other = MODES | other += [5] | N = 5 in MODES", 1),
    ("MODES = other = [1] | other.append(5) | N = 5 in MODES", 1),
    ("MODES = [1] | list.append(MODES, 5) | N = MODES == [1]", 0),
    ("MODES = [1] | def f(m=MODES): |  m.append(5) | f() | N = 5 in MODES", 1),
    ("MODES = [1] | globals()['MODES'].append(5) | N = 5 in MODES", 1),
    ("PAIR = ([1], 2) | PAIR[0].append(5) | N = 5 in PAIR[0]", 1),
    ("import appender | from settings import MODES | N = 5 in MODES", 1),
    ("import settings | settings.MODES.append(5) | N = 5 in settings.MODES", 1),
    ("SIZES = {'n': 4} | SIZES['n'] = 8 | N = SIZES['n']", 8),
    ("class Config: |  N = 4 | Config.N = 8 | N = Config.N", 8),
    ("class C: |  N = 4 |  def f(self): type(self).N = 8 | C().f() | N = C.N", 8),
    (
        "from collections import namedtuple | P = namedtuple('P', 'x', defaults=[4]) | "
        "P.__new__.__defaults__ = (8,) | N = P().x",
        8,
    ),
]


@pytest.fixture
def both(tmp_path, monkeypatch):
    """Gives the program's path, and what its kernel stores in Python."""
    for name, text in FILES.items():
        write(tmp_path / f"{name}.py", text)
    monkeypatch.syspath_prepend(tmp_path)

    def prepare(statements, program=PROGRAM):
        path = write(tmp_path / "program.py", program.format(statements.replace(" | ", "\n")))
        out = np.zeros(1, np.int64)
        importlib.import_module("program").k[1, 1](out)
        return path, out[0] - 1000

    yield prepare
    for name in ["program", *FILES]:
        sys.modules.pop(name.removesuffix("/__init__").replace("/", "."), None)


def stored_in(ptx):
    return int(re.search(r", (1\d\d\d);", ptx)[1]) - 1000


@pytest.mark.parametrize(("statements", "value"), AGREED)
def test_what_is_certain_is_compiled(both, statements, value):
    path, in_python = both(statements)
    assert stored_in(ptx_of(path)) == in_python == value


@pytest.mark.parametrize(("statements", "value"), REFUSED)
def test_what_may_have_changed_is_refused(both, statements, value):
    path, in_python = both(statements)
    assert in_python == value
    with pytest.raises(RefusedError, match=r"\[not-constant\]"):
        ptx_of(path)


CALLER = PROGRAM.replace("+ N", "+ f()")
FUNCTIONS = "f = cuda.jit(device=True)(g) | @cuda.jit(device=True) | def other(): return 8"


@pytest.mark.parametrize(
    "change", ["f.py_func.__defaults__ = (8,)", "for name in ['f']: globals()[name] = other"]
)
def test_a_changed_function_is_refused(both, change):
    path, in_python = both(f"def g(x=4): return x | {FUNCTIONS} | {change}", CALLER)
    assert in_python == 8
    with pytest.raises(RefusedError, match=r"\[not-constant\]"):
        ptx_of(path)


def test_computed_names_leave_functions_and_libraries_alone(both):
    statements = f"def g(): return np.int8(abs(-4)) | {FUNCTIONS} | globals().update(os.environ)"
    path, in_python = both(statements, CALLER)
    assert stored_in(ptx_of(path)) == in_python == 4


def test_a_broken_file_matters_only_if_it_is_used(tmp_path):
    write(tmp_path / "broken.py", "N = (")
    path = write(tmp_path / "program.py", PROGRAM.format("N = 4\ndef f():\n import broken"))
    assert stored_in(ptx_of(path)) == 4
    with pytest.raises(RefusedError, match=r"broken\.py:1"):
        ptx_of(write(path, PROGRAM.format("from broken import *")))
