"""Every example in the README and the docs runs, but for those marked as output or beyond CI."""

import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from doc_blocks import PAGES, blocks_of, unfenced_lines
from processes import BUILD, ROOT, cuda_headers, run, write

INPUTS = Path(__file__).parent / "Inputs/docs"
SLOT = re.compile(r"^( *)EXAMPLE\n", re.MULTILINE)


class Reader:
    """Follows a page from top to bottom in one folder, which starts with the page's inputs."""

    def __init__(self, folder, inputs):
        self.folder = folder
        self.frames = {}
        self.unused = {}
        if inputs.exists():
            shutil.copytree(inputs, folder, dirs_exist_ok=True)
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").symlink_to(BUILD)
        np.save(folder / "x.npy", np.arange(1000, dtype=np.float32))

    def shell(self, script, status=0):
        path = os.pathsep.join([str(BUILD / "bin"), str(Path(sys.executable).parent)])
        env = {"PATH": path + os.pathsep + os.environ["PATH"], "CHECKOUT": ROOT}
        if "cmake" in script:
            env["CUDA_HEADERS"] = cuda_headers()  # This skips without a build folder.
        self.use(script)
        script = f"exec 2>&1\n{script}"
        return run("bash", "-eo", "pipefail", "-c", script, cwd=self.folder, env=env, status=status)

    def use(self, text):
        for name in [*self.unused]:
            if re.search(rf"\b{re.escape(Path(name).stem)}\b", text):
                self.use(self.unused.pop(name, ""))

    def python(self, text, name="example.py"):
        assert "assert " in text, f"this program checks nothing:\n{text}"
        self.use(text)
        (self.folder / name).write_text(text, "utf-8")
        self.shell(f"python {name}")

    def console(self, text):
        before, *steps = re.split(r"^\$ ((?:.*\\\n)*.*)\n", text, flags=re.MULTILINE)
        assert steps and not before, "a console block starts with `$ `"
        for command, shown in zip(steps[::2], steps[1::2], strict=True):
            output = self.shell(command, status=None if "rror" in shown else 0).stdout
            pattern = ".*".join(map(re.escape, re.split(r"\n?\.\.\.", shown.strip())))
            assert re.fullmatch(pattern, output.strip(), re.DOTALL), f"{command} printed:\n{output}"

    def fill(self, name, text):
        frame = self.frames.get(name) or (self.folder / f"{name}.in").read_text("utf-8")
        assert SLOT.search(frame), f"{name}.in has no EXAMPLE left"
        self.frames[name] = SLOT.sub(lambda slot: textwrap.indent(text, slot[1]), frame, count=1)

    def read(self, block):
        match block.language, block.mark:
            case "text", "":
                pass
            case "sh", "dev" | "gpu":
                run("bash", "-n", "-c", block.text)
                for path in re.findall(r"(?<![\w/])(?:benchmarks|test|tools)/[\w/.-]+", block.text):
                    assert (ROOT / path).exists()
            case _, "gpu":
                pass
            case _, "file":
                self.unused[block.name] = block.text
                write(self.folder / block.name, block.text)
            case _, "frame":
                self.fill(block.name, block.text)
            case "python", "":
                self.python(block.text)
            case "sh", "":
                self.shell(block.text)
            case "console", "":
                self.console(block.text)
            case "mlir", "":
                pass  # For test_docs_mlir.py.
            case _:
                raise AssertionError("nothing runs this kind of block; see docs/development.md")

    def finish(self):
        """Runs the frames: those in Python directly, and the others through check.sh."""
        assert {*self.frames} == {frame.stem for frame in self.folder.glob("*.in")}
        check = self.folder / "check.sh"
        for name, text in self.frames.items():
            assert not SLOT.search(text), f"no block fills {name}.in"
            (self.folder / name).write_text(text, "utf-8")
            if name.endswith(".py") and not name.startswith("test_"):
                self.python(text, name)
            else:
                assert check.exists(), f"nothing runs {name}"
        if check.exists():
            self.shell(check.read_text())
        assert not self.unused, f"no later block uses {[*self.unused]}"


def follow(page, folder):
    assert not unfenced_lines(page), f"{page.name} has code outside fences"
    reader = Reader(folder, INPUTS / page.stem)
    for block in blocks_of(page):
        try:
            reader.read(block)
        except AssertionError as error:
            error.add_note(f"In the block at {block.place}.")
            raise
    reader.finish()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path):
    follow(page, tmp_path)
    shutil.rmtree(tmp_path)  # It may hold an installed kjit.


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("Text.\n\n    kjit doctor\n", "outside fences"),
        ("```sh\ntrue\n", "outside fences"),
        ("```\nkjit doctor\n```\n", "nothing runs"),
        ("```cpp\nint x;\n```\n", "nothing runs"),
        ("```python dev\nx = 1\n```\n", "nothing runs"),
        ("```python file=k.py\nx = 1\n```\n", "no later block uses"),
        ("```python\nx = 1\n```\n", "checks nothing"),
        ("```python\nassert 1 == 2\n```\n", "AssertionError"),
        ("```sh\nkjit compile missing.py\ntrue\n```\n", "missing.py"),
        ("```sh dev\ntools/missing\n```\n", "tools/missing"),
        ("```console\n$ echo one\ntwo\n```\n", "echo one printed"),
    ],
)
def test_a_block_that_is_wrong_or_not_run_fails(markdown, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        follow(write(tmp_path / "page.md", markdown), tmp_path)
