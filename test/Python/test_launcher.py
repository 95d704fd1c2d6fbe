"""`python -m kjit` runs a program as `python` does."""

import py_compile
import sys
import zipapp

import pytest

from processes import redirected, run, write

SHOW = """
import pickle, sys

class Local: ...

main = sys.modules["__main__"]
print(sys.argv, sys.path[:2], __name__, __package__, __doc__, vars(main) is globals())
print(globals().get("__file__"), __spec__ and __spec__.name, type(__builtins__).__name__)
print(pickle.loads(pickle.dumps(Local)) is Local, "main" in globals(), "runpy" in globals())
"""


def assert_same_as_python(folder, *arguments, flags=(), **options):
    plain = run(sys.executable, *flags, *arguments, cwd=folder, status=None, **options)
    ours = run(sys.executable, *flags, "-m", "kjit", *arguments, cwd=folder, status=None, **options)
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)
    assert ours.returncode == plain.returncode
    return ours


@pytest.mark.parametrize("flags", [(), ("-P",)], ids=["", "safe-path"])
@pytest.mark.parametrize(
    "program",
    [
        ["a b/show.py"],
        ["./link.py"],
        ["--", "link.py"],
        ["show.pyc"],
        ["package"],
        ["package.pyz"],
        ["-m", "package"],
        ["-mpackage.show"],
        ["-c", SHOW],
    ],
    ids=lambda program: " ".join(program)[:16],
)
def test_program_sees_what_python_shows_it(tmp_path, program, flags):
    for name in ("a b/show.py", "package/__main__.py", "package/show.py"):
        write(tmp_path / name, SHOW)
    (tmp_path / "link.py").symlink_to("a b/show.py")
    py_compile.compile(tmp_path / "link.py", tmp_path / "show.pyc")
    zipapp.create_archive(tmp_path / "package")
    done = assert_same_as_python(
        tmp_path, *program, "-m", "x y", "--help", flags=flags, env={"PYTHONPATH": tmp_path}
    )
    assert "'-m', 'x y', '--help']" in done.stdout


def test_program_on_standard_input(tmp_path):
    assert "['-', 'x']" in assert_same_as_python(tmp_path, "-", "x", input=SHOW).stdout


@pytest.mark.parametrize("form", ["script", "module", "command"])
@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("raise SystemExit(7)", 7),
        ("raise SystemExit('why')", 1),
        ("def f():\n    1 / 0\ntry:\n    f()\nfinally:\n    int('x')", 1),
        ("x = (", 1),
        ("raise KeyboardInterrupt", -2),
        ("import sys\nsys.excepthook = lambda *e: print(e[2].tb_frame.f_code.co_name)\n1 / 0", 1),
        ("import atexit\nx = 3\natexit.register(lambda: print(x))", 0),
    ],
)
def test_program_ends_as_under_python(tmp_path, form, source, status):
    write(tmp_path / "program.py", source)
    arguments = {"script": ["program.py"], "module": ["-m", "program"], "command": ["-c", source]}
    assert assert_same_as_python(tmp_path, *arguments[form]).returncode == status


def test_missing_module(tmp_path):
    assert "No module named absent" in assert_same_as_python(tmp_path, "-m", "absent").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a program"),
        (["-m"], "-m needs an argument"),
        (["-u", "x.py"], "unknown option -u"),
        (["absent.py"], "can't open file"),
    ],
)
def test_wrong_command_line(tmp_path, arguments, message):
    assert message in redirected(*arguments, cwd=tmp_path, status=2).stderr
