"""Finding the source of a function, however it was made."""

import ast
import linecache
import pickle
import sys
from collections import deque

import numpy as np
import pytest

from kjit import _native, cuda, errors
from kjit._frontend import sources

from .processes import run, write

TEMPLATE = "def put(out):\n    out[0] = {}\n"

SCRIPT = """\
import numpy as np
from kjit import cuda

@cuda.jit
def put(out):
    out[0] = 42

out = np.zeros(1, int)
put[1, 1](out)
print(out[0])
"""


def stored_by(function):
    out = np.zeros(1, np.int64)
    (function if hasattr(function, "py_func") else cuda.jit(function))[1, 1](out)
    return out[0]


def define(source):
    members = {}
    exec(source, members)
    return members["put"]


def test_functions_from_exec_are_not_confused():
    # They differ in a constant, or only in an operator.
    functions = [define(TEMPLATE.format(value)) for value in (1, 2, "out[0] + 3", "out[0] - 3")]
    assert list(map(stored_by, functions)) == [1, 2, 3, -3]


def test_a_made_up_file_name_may_be_a_real_one():
    assert stored_by(define(compile(TEMPLATE.format(5), __file__, "exec"))) == 5


def test_a_rewritten_tree_is_what_compiles():
    tree = ast.parse(TEMPLATE.format("7 + out[0] + 1"))
    tree.body[0].body[0].value.op = ast.Mult()
    tree.body[0].body[0].value.right = ast.Constant(6)
    function = define(compile(ast.fix_missing_locations(tree), "<rewritten>", "exec"))
    assert stored_by(function) == 42


def test_a_tree_that_changed_afterwards_is_not_believed():
    tree = ast.parse(TEMPLATE.format("out[0] + 123"))
    tree.body[0].body[0].value.right.value = 124
    function = define(compile(tree, "<rewritten>", "exec"))
    tree.body[0].body[0].value.right.value = 125
    with pytest.raises(errors.SourceNotFoundError, match=r"cuda\.jit_source"):
        stored_by(function)


def test_a_notebook_cell(monkeypatch):
    """A notebook keeps the text in linecache, and compiles a statement at a time."""
    cell = "import math\ndef put(out):\n    out[0] = math.sqrt(81)\n"
    monkeypatch.setitem(linecache.cache, "<cell 3>", (len(cell), None, cell.splitlines(True), ""))
    members = {}
    for statement in ast.parse(cell).body:
        exec(compile(ast.Module([statement], []), "<cell 3>", "exec"), members)
    monkeypatch.setattr(sources, "_records", deque())
    monkeypatch.setattr(sources, "_recorded_bytes", 0)
    assert stored_by(members["put"]) == 9


def import_file(path, monkeypatch):
    monkeypatch.syspath_prepend(path.parent)
    monkeypatch.delitem(sys.modules, path.stem, raising=False)
    return __import__(path.stem)


def test_a_file_may_change_after_the_decorator_ran(tmp_path, monkeypatch):
    header = "from kjit import cuda\n@cuda.jit\n"
    path = write(tmp_path / "edited.py", header + TEMPLATE.format(1))
    module = import_file(path, monkeypatch)
    write(path, header + TEMPLATE.format(200))
    assert stored_by(module.put) == 1


@pytest.mark.parametrize("value", ["200", "1\n\n# More.\n    out[0] = 2", "1 \\\n+ 2"])
def test_a_file_that_changed_before_is_refused(tmp_path, monkeypatch, value):
    path = write(tmp_path / "stale.py", TEMPLATE.format(1))
    module = import_file(path, monkeypatch)
    write(path, TEMPLATE.format(value))
    with pytest.raises(errors.SourceNotFoundError, match="has changed"):
        stored_by(module.put)


def test_a_file_in_another_encoding(tmp_path, monkeypatch):
    path = tmp_path / "latin.py"
    text = "# coding: latin-1\r\nété = 3\r\ndef put(out):\r\n\tout[0] = été"
    path.write_bytes(text.encode("latin-1"))
    assert stored_by(import_file(path, monkeypatch).put) == 3


def test_an_assert_that_pytest_rewrote():
    def put(out):
        assert out[0] == 1, "not one"

    with pytest.raises(AssertionError, match="not one"):
        stored_by(put)


@pytest.mark.parametrize("hook", ["false", "true"])
def test_an_edited_kernel_with_an_assert_under_pytest(tmp_path, hook):
    write(
        tmp_path / "test_edit.py",
        """
        import pathlib
        import numpy as np
        import pytest
        from kjit import cuda, errors
        from kjit._frontend import sources

        def make():
            @cuda.jit
            def put(out):
                assert out.size == 1
                out[0] = 1
            return put

        PATH = pathlib.Path(__file__)
        TEXT = PATH.read_text()

        @pytest.mark.parametrize("edit", [("[0] = ", "[0] = 1 + "), ("size == ", "size == 1 + ")])
        def test_edited(edit):
            # As when pytest has the module in its cache, and does not read the file.
            sources._records.clear()
            PATH.write_text(TEXT)
            before = make()
            PATH.write_text(TEXT.replace(*edit, 1))
            out = np.zeros(1)
            with pytest.raises(errors.SourceNotFoundError):
                make()[1, 1](out)
            before[1, 1](out)
            assert out[0] == 1
        """,
    )
    options = ("-q", "-o", f"enable_assertion_pass_hook={hook}", "-p", "no:cacheprovider")
    # Both cases edit one file, so they must not inherit the suite's parallel workers.
    done = run(sys.executable, "-m", "pytest", *options, cwd=tmp_path, env={"PYTEST_ADDOPTS": None})
    assert "2 passed" in done.stdout


def test_a_statement_that_moved_out_of_a_try_is_noticed(tmp_path, monkeypatch):
    text = "def put(out):\n {}\n {}\n  out[1] = 2\n except Exception:\n  pass\n"
    path = write(tmp_path / "moved.py", text.format("try:", " out[0] = 1"))
    module = import_file(path, monkeypatch)
    write(path, text.format("out[0] = 1", "try:"))
    with pytest.raises(errors.SourceNotFoundError):
        stored_by(module.put)


SPREAD = """
def put(out: "array"):
    a, b = 7, 2
    c, d = (
        b,
        a,
    )
    out[0] = max(
        c,
        d,
    )
"""


@pytest.mark.parametrize("as_tree", [False, True])
def test_arguments_that_span_lines(as_tree):
    """From Python 3.13, two loads on one line are one instruction."""
    spread_lambda = "put = lambda out: out.fill(7 + np.dot(\n out,\n out))"
    for text in (SPREAD, f"import numpy as np\n{spread_lambda}"):
        source = compile(ast.parse(text), "<tree>", "exec") if as_tree else text
        assert stored_by(define(source)) == 7


def test_a_tree_whose_function_calls_itself():
    members = {"cuda": cuda}
    text = "@cuda.jit(device=True)\ndef down(n):\n return down(n - 1) + 2 if n else 0\n"
    exec(compile(ast.parse(text + TEMPLATE.format("down(out.size)")), "<tree>", "exec"), members)
    assert stored_by(members["put"]) == 2


def test_a_tree_that_no_text_spells_is_refused():
    tree = ast.parse(TEMPLATE.format("5 ** out[0]"))
    tree.body[0].body[0].value.left.value = -5
    with pytest.raises(errors.SourceNotFoundError):
        stored_by(define(compile(tree, "<rewritten>", "exec")))


@pytest.mark.skipif(sys.version_info < (3, 13), reason="an older prompt keeps no text")
def test_the_basic_prompt():
    assert run(sys.executable, "-qi", input=SCRIPT).stdout == "42\n"


def test_python_c():
    assert run(sys.executable, "-c", SCRIPT, "extra").stdout == "42\n"


def test_standard_input(tmp_path):
    with write(tmp_path / "script.py", SCRIPT).open() as file:
        assert run(sys.executable, stdin=file).stdout == "42\n"


def test_a_piped_script_needs_the_launcher():
    assert "python -m kjit" in run(sys.executable, "-", input=SCRIPT, status=1).stderr
    assert run(sys.executable, "-m", "kjit", "-", input=SCRIPT).stdout == "42\n"


def test_the_record_is_bounded():
    forgotten = define(TEMPLATE.format(-77))
    decorated = cuda.jit(define(TEMPLATE.format(-78)))
    for value in range(sources.MAX_RECORDS):
        define(TEMPLATE.format(value))
    assert len(sources._records) <= sources.MAX_RECORDS and stored_by(decorated) == -78
    with pytest.raises(errors.SourceNotFoundError):
        stored_by(forgotten)


def test_text_compiles_directly():
    text = """
        @cuda.jit(device=True)
        def twice(x):
            return 2 * x

        def put(out):
            out[0] = twice(BASE)
    """
    assert stored_by(cuda.jit_source(text, namespace={"BASE": 21})) == 42
    assert cuda.jit_source(text, "twice").targetoptions["device"]
    with pytest.raises(ValueError, match="no function thrice"):
        cuda.jit_source(text, "thrice")


def test_a_wrong_line_is_an_error():
    source = _native.SourceText("a.py", "\n" + TEMPLATE.format(1))
    function = _native.Object.function(source, 1, None, 0, 0, [], _native.FunctionOptions([], []))
    with pytest.raises(errors.TypingError, match="no-such-function"):
        _native.specialize(function, "put", [], _native.Linkage.KERNEL, [], False)


def test_a_pickled_kernel_brings_its_source_and_what_it_captured(tmp_path):
    members = {"cuda": cuda, "np": np, "extending": __import__("kjit").extending}
    exec(
        """
@extending.register_jitable
def twice(x):
    return 2 * x

def make(k):
    add = cuda.jit(device=True)(lambda x, y=k: x + y + k)

    @cuda.jit("void(int64[::1])")
    def put(out):
        out[cuda.grid(1)] = add(twice(np.int8(20)))

    return put
""",
        members,
    )
    (tmp_path / "kernel").write_bytes(pickle.dumps(members["make"](1)))
    program = """import pickle, numpy
out = numpy.zeros(1, int)
pickle.load(open("kernel", "rb"))[1, 1](out)
print(out[0])"""
    assert run(sys.executable, "-c", program, cwd=tmp_path).stdout == "42\n"
