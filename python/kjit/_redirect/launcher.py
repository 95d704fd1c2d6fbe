"""Runs a script, a module or a command as `python` itself would."""

import builtins
import linecache
import pkgutil
import runpy
import sys
import textwrap
from collections.abc import Callable
from importlib.machinery import BuiltinImporter, SourceFileLoader, SourcelessFileLoader
from pathlib import Path
from types import CodeType, ModuleType, TracebackType
from typing import NoReturn

import kjit
from kjit import _redirect

USAGE = """\
usage: python -m kjit SCRIPT [ARG...]
       python -m kjit -m MODULE [ARG...]
       python -m kjit -c COMMAND [ARG...]
       python -m kjit - [ARG...]

Runs a program with numba.cuda redirected to kjit.cuda, in its child processes too.
With -, the program comes from standard input. Python's own options go before -m kjit."""

# What `python -m` calls. Unlike run_module, it runs in the real __main__ and leaves it there.
_run_as_main: Callable[[str, bool], object] = vars(runpy)["_run_module_as_main"]


def _refuse(message: str) -> NoReturn:
    print(f"python -m kjit: error: {message}", file=sys.stderr)
    sys.exit(2)


def _new_main() -> ModuleType:
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, __loader__=BuiltinImporter)
    if sys.version_info < (3, 14):
        module.__annotations__ = {}
    return module


def _set_first_path(folder: str) -> None:
    """Replaces the current folder, which `python -m` put first."""
    if not sys.flags.safe_path:
        sys.path[0] = folder


def _run_command(text: str) -> None:
    _set_first_path("")
    if sys.version_info >= (3, 14):
        text = textwrap.dedent(text)
    code = compile(text, "<string>", "exec")
    # Newer Pythons show a command's lines in tracebacks.
    if hasattr(linecache, "_interactive_cache"):
        vars(linecache)["_register_code"](code, text, "<string>")
    exec(code, vars(_new_main()))


def _run_standard_input() -> None:
    _set_first_path("")
    names = vars(_new_main())
    names.update(__file__="<stdin>", __cached__=None)
    exec(compile(sys.stdin.buffer.read(), "<stdin>", "exec"), names)


def _run_path(argument: str) -> None:
    path = argument if argument.startswith("/") else f"{Path.cwd()}/{argument}"
    module = _new_main()
    if pkgutil.get_importer(path):  # A folder or a zip file.
        sys.path[: 0 if sys.flags.safe_path else 1] = [path]
        _run_as_main("__main__", False)
        return

    try:
        text = Path(path).read_bytes()
    except OSError as error:
        _refuse(f"can't open file {path!r}: [Errno {error.errno}] {error.strerror}")
    _set_first_path(str(Path(path).resolve().parent))
    vars(module).update(__file__=path, __cached__=None)
    code: CodeType | None
    if path.endswith(".pyc"):
        module.__loader__ = loader = SourcelessFileLoader("__main__", path)
        code = loader.get_code("__main__")
        assert code
    else:
        module.__loader__ = SourceFileLoader("__main__", path)
        code = compile(text, path, "exec")
    exec(code, vars(module))


def _run(first: str, rest: list[str]) -> None:
    option, value = first[:2], first[2:]
    if option in ("-m", "-c"):
        if not value and not rest:
            _refuse(f"{option} needs an argument\n{USAGE}")
        value = value or rest.pop(0)
    elif first == "--" and rest:
        option, first = "", rest.pop(0)
    elif first.startswith("-") and first != "-":
        _refuse(f"unknown option {first}\n{USAGE}")

    sys.argv[:] = [option if option in ("-m", "-c") else first, *rest]
    if option == "-m":
        _new_main()
        _run_as_main(value, True)
    elif option == "-c":
        _run_command(value)
    elif first == "-":
        _run_standard_input()
    else:
        _run_path(first)


def _hide_own_frames() -> None:
    """Leaves the exception to Python, which knows its exit status, but trims its traceback."""
    hook = sys.excepthook

    def trim(kind: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
        sys.excepthook = hook
        while frames and frames.tb_frame.f_globals is not globals():
            frames = frames.tb_next
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        sys.last_traceback = frames
        hook(kind, error.with_traceback(frames), frames)

    sys.excepthook = trim


def main() -> None:
    if len(sys.argv) < 2:
        _refuse(f"name a program\n{USAGE}")
    first, *rest = sys.argv[1:]
    if first in ("-h", "--help"):
        print(USAGE)
    elif first in ("-V", "--version"):
        print(f"kjit {kjit.__version__}")
    else:
        _redirect.install()
        _redirect.extend_to_children()
        try:
            _run(first, rest)
        except SystemExit:
            raise
        except BaseException:
            _hide_own_frames()
            raise
