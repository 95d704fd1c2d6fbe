"""tools/dev-support/tidy.py checks a source again when what decides its outcome changes."""

import shutil
import sys
from pathlib import Path

import pytest

from processes import ROOT, run, write

pytestmark = pytest.mark.skipif(not shutil.which("ninja"), reason="needs Ninja")

# Stands for clang-tidy: it logs its source, and fails if that holds the word "fault".
TOOL = """\
    #!/bin/sh
    [ "$1" = --version ] && exec cat "$0.version"
    basename "$4" >>"$0.log"
    eval "$MEANWHILE"
    ! grep fault "$4"
"""
RULES = """\
    rule cxx
      command = c++ $flags -MD -MF $out.d -o $out -c $in
      depfile = $out.d
      deps = gcc
    build a.o: cxx ../a.cpp
    build b.o: cxx ../sub/b.cpp
      flags = -DB=1
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "a project"
    files = {"a.cpp": '#include "a.h"\n', "a.h": '#include "deep/c.h"\n', "deep/c.h": "\n"}
    files |= {"sub/b.cpp": "\n", ".clang-tidy": "\n", "build/build.ninja": RULES}
    for name, text in (files | {"tool": TOOL, "tool.version": "22\n"}).items():
        write(folder / name, text)
    (folder / "tool").chmod(0o755)
    return folder


def lint(project, *others, status=0, meanwhile=""):
    """Builds and lints. Gives the sources that were checked."""
    build, log = project / "build", write(project / "tool.log", "")
    run("ninja", cwd=build)
    commands = run("ninja", "-t", "compdb", cwd=build).stdout
    write(build / "compile_commands.json", commands.replace('"file": "..', f'"file": "{project}'))
    command = [sys.executable, ROOT / "tools/dev-support/tidy.py", project / "tool", build]
    env = {"XDG_CACHE_HOME": project / "cache", "MEANWHILE": meanwhile}
    done = run(*command, "a.cpp", "sub/b.cpp", *others, cwd=project, env=env, status=status)
    assert ("// fault" in done.stdout) == bool(status)
    return sorted(Path(name).stem for name in log.read_text().split())


@pytest.mark.parametrize(
    ("file", "addition", "affected"),
    [
        ("a.cpp", "", []),
        ("a.cpp", "// NOLINT\n", ["a"]),
        ("deep/c.h", "int c;\n", ["a"]),
        ("build/build.ninja", "  flags = -DB=2\n", ["b"]),
        (".clang-tidy", "Checks: '*'\n", ["a", "b"]),
        ("sub/.clang-tidy", "Checks: '*'\n", ["b"]),
        ("deep/.clang-tidy", "Checks: '*'\n", ["a"]),
        ("tool", "\n", ["a", "b"]),
        ("tool.version", "23\n", ["a", "b"]),
    ],
)
def test_a_change_checks_again_what_it_affects(project, file, addition, affected):
    assert lint(project) == ["a", "b"]
    with (project / file).open("a") as stream:
        stream.write(addition)
    assert lint(project) == affected


def test_a_failure_and_a_source_outside_the_build_are_always_checked(project):
    write(project / "a.cpp", "// fault\n")
    write(project / "loose.cpp", "\n")
    assert lint(project, "loose.cpp", status=1) == ["a", "b", "loose"]
    assert lint(project, "loose.cpp", status=1) == ["a", "loose"]


def test_a_source_that_is_mended_during_the_run_does_not_pass_as_it_was(project):
    write(project / "a.cpp", "// fault\n")
    lint(project, meanwhile='echo >"$4"')
    write(project / "a.cpp", "// fault\n")
    assert "a" in lint(project, status=1)
