"""The parser against CPython's `ast`: structure, values and positions.

Any CPython from 3.11 on can run this. What the older ones do differently is named in
`reference_dump`.
"""

import __future__

import ast
import os
import re
import subprocess
import sys
import sysconfig
import warnings
from pathlib import Path

import pytest

INPUTS = Path(__file__).parent / "Inputs"
BIN_DIR = Path(os.environ.get("KJIT_BIN_DIR", Path(__file__).parents[3] / "build" / "bin"))
POSITION = re.compile(r"(lineno=\d+, col_offset=\d+, end_lineno=\d+, end_col_offset=\d+)")


def kjit_dumps(paths, *options):
    """Yields each file's dump, or text that starts with "rejected"."""
    batch = 50
    for start in range(0, len(paths), batch):
        command = [BIN_DIR / "kjit-syntax-dump", *options, *paths[start : start + batch]]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        yield from output.decode(errors="replace").split("\0")[:-1]


def escaped(dump):
    return dump.encode("ascii", "backslashreplace").decode() + "\n"


def forget_inner_positions(fstring):
    for part in fstring.values:
        for node in ast.walk(part):
            if hasattr(node, "lineno"):
                node.lineno = node.col_offset = node.end_lineno = node.end_col_offset = 0


def imports_unknown_future(tree):
    for node in tree.body[ast.get_docstring(tree) is not None :]:
        if not isinstance(node, ast.ImportFrom) or node.level or node.module != "__future__":
            break
        if any(alias.name not in __future__.all_feature_names for alias in node.names):
            return True
    return False


def reference_dump(source):
    """What CPython makes of the bytes, or None if it rejects them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    # Before 3.14 only the compiler checked these.
    if sys.version_info < (3, 14) and imports_unknown_future(tree):
        return None
    if sys.version_info < (3, 13):
        for node in list(ast.walk(tree)):
            # Before PEP 701 the parts of an f-string had no true positions.
            if isinstance(node, ast.JoinedStr) and sys.version_info < (3, 12):
                forget_inner_positions(node)
        for node in list(ast.walk(tree)):
            # Before 3.13 a dump showed empty lists.
            for name in [name for name, value in vars(node).items() if value == []]:
                delattr(node, name)
    return escaped(ast.dump(tree, include_attributes=True))


def difference(actual, expected):
    """Where the two dumps first differ, or None. A position on line 0 is unknown."""
    if actual == expected:
        return None
    if expected is None:
        return None if actual.startswith("rejected") else "CPython rejects it"
    before = ""
    for ours, theirs in zip(POSITION.split(actual), POSITION.split(expected), strict=False):
        if ours != theirs and not theirs.startswith("lineno=0,"):
            return f"after {before[-200:]!r}: kjit has {ours[:300]!r}, CPython {theirs[:300]!r}"
        before = theirs
    return None


@pytest.mark.slow
def test_standard_library():
    root = Path(sysconfig.get_path("stdlib"))
    paths = sorted(
        path
        for path in root.rglob("*.py")
        if path.is_file() and "site-packages" not in path.relative_to(root).parts
    )
    assert len(paths) > 200, f"{root} holds no standard library"
    differences = []
    rejected = 0
    for path, actual in zip(paths, kjit_dumps(paths, "--positions", "--one-line"), strict=True):
        expected = reference_dump(path.read_bytes())
        rejected += expected is None
        if found := difference(actual, expected):
            differences.append(f"{path}: {found}")
    print(f"{len(paths)} files, of which CPython rejects {rejected}")
    assert not differences, "\n".join(differences)


# Syntax that an older standard library lacks. Each .ast file is what CPython 3.14 prints.
SAMPLES = pytest.mark.parametrize(("name", "positions"), [("statements", False), ("strings", True)])


@SAMPLES
def test_newer_syntax(name, positions):
    [actual] = kjit_dumps([INPUTS / f"{name}.txt"], *["--positions"] * positions)
    assert actual == (INPUTS / f"{name}.ast").read_text()


@SAMPLES
@pytest.mark.skipif(sys.version_info[:2] != (3, 14), reason="needs CPython 3.14")
def test_expected_dumps_are_cpythons(name, positions):
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse((INPUTS / f"{name}.txt").read_bytes())
    dump = ast.dump(tree, include_attributes=positions, indent=2)
    assert escaped(dump) == (INPUTS / f"{name}.ast").read_text()
