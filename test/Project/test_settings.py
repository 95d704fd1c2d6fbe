"""Only Settings.cpp reads the environment, and only for the variables of its table."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PRODUCT = ("include", "lib", "python", "runtime", "tools/kjit", "tools/kjit-opt")
SUFFIXES = (".cpp", ".h", ".hpp", ".py", ".pth")
READ = re.compile(r"getenv|\bGetEnv\b|\benvironb?\b")


def test_only_the_table_reads_the_environment():
    readers = {
        str(path.relative_to(ROOT))
        for folder in PRODUCT
        for path in (ROOT / folder).rglob("*")
        if path.suffix in SUFFIXES and READ.search(path.read_text())
    }
    # The last three decide whether a new Python loads kjit at all.
    assert readers == {
        "lib/Support/Settings.cpp",
        "python/kjit-redirect.pth",
        "python/kjit/_redirect/__init__.py",
        "python/kjit/_redirect/startup/sitecustomize.py",
    }


def test_the_manual_names_each_variable_of_kjit():
    table = (ROOT / "include/kjit/Support/Settings.def").read_text()
    declared = set(re.findall(r'"(KJIT_\w+)"', table))
    manual = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    assert declared
    assert not declared - set(re.findall(r"KJIT_\w+", manual))
