"""Module constants, imports and -D."""

import numpy as np
from oracle import agrees


def test_constants_follow_python(kjit, opt):
    expressions = """
        -7 // 2; -7 % 3; 7.5 // -2; -7.5 % 2; 2**-2; (1 << 70) >> 68; 10**20 // 10**18; 1 / 3;
        ~5 & 0xFF; True + True; round(2.5); int(-3.9); abs(-4); max(1, 2.5); min((3, 2));
        math.ceil(SIZE / 5); math.sqrt(2); len(SHAPE); SHAPE[::-1][0]; 1 < SIZE <= 12; 0 or SIZE;
        5 if SIZE in SHAPE else 6; np.float32(0.1); np.iinfo(np.int16).min; float('-inf');
        np.finfo(np.float32).eps; math.pi; (2**53 + 1) > 2.0**53
    """.split(";")
    source = "SIZE = 4\nSIZE *= 3\nSHAPE = ROWS, COLUMNS = SIZE, 2\n"
    source += "".join(f"C{i} = {text.strip()}\n" for i, text in enumerate(expressions))
    source += "@cuda.jit\ndef k(log):\n    put(log, ROWS * COLUMNS)\n"
    source += "".join(f"    put(log, C{i})\n" for i in range(len(expressions)))
    agrees(kjit, opt, source, log=float)


def test_aliases_and_host_code(kjit):
    source = """
        import argparse
        import numba as nb
        import numpy
        from math import sqrt as root
        try:
            from numba.cuda import grid, jit
            READY = True
        except ImportError:
            READY = False

        REAL = numpy.float32
        OPTIONS = argparse.ArgumentParser().parse_args()

        def plain(x):
            return root(x) + LATER

        helper = jit(device=True)(plain)
        LATER = 100

        @nb.cuda.jit
        def k(out):
            if READY:
                out[grid(1)] = helper(REAL(out[grid(1)]))

        if __name__ == "__main__":
            with open(OPTIONS.path) as file:
                print({line: len(line) async for line in file})
    """
    out = np.array([4.0, 9.0])
    kjit.run(source, out, block=2)
    assert out.tolist() == [102, 103]


def test_sibling_files_and_packages(kjit):
    (kjit.folder / "tools").mkdir()
    kjit.write("from .steps import *", "tools/__init__.py")
    kjit.write("SCALE = 3", "settings.py")
    steps = "import settings\nSCALE = 10\n@cuda.jit(device=True)\n"
    kjit.write(steps + "def step(x): return x * SCALE + settings.SCALE", "tools/steps.py")
    source = """
        import tools.steps
        from settings import SCALE
        from tools import step as again

        @cuda.jit
        def k(out):
            out[0] = again(tools.steps.step(out[0])) * SCALE
    """
    out = np.array([1])
    kjit.run(source, out)
    assert out[0] == 399


def test_defines_reach_the_constants_that_depend_on_them(kjit):
    source = """
        import os
        WIDTH = int(os.environ["WIDTH"])
        KIND = np.int64
        AREA = WIDTH * WIDTH

        @cuda.jit
        def k(out):
            out[0] = cuda.local.array(AREA, KIND).nbytes
    """
    out = np.zeros(1, np.int64)
    assert kjit.run_error(source, out).name == "not-constant"
    kjit.run(source, out, defines={"WIDTH": "2 + 1", "KIND": "np.int16"})
    assert out[0] == 18
