"""Every diagnostic that kjit can give is expected by some test."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def texts(*folders):
    for folder in folders:
        for path in (ROOT / folder).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                yield path.relative_to(ROOT), path.read_text(errors="replace")


def test_every_diagnostic_is_tested():
    defined = {
        name: str(path)
        for path, text in texts("include", "lib", "tools")
        for name in re.findall(r'"([^"\n]+)"_diag\b', text)
    }
    mentioned = {word for _, text in texts("test") for word in re.findall(r"[\w-]+", text)}
    assert defined
    untested = [f"{name} ({path})" for name, path in defined.items() if name not in mentioned]
    assert not untested, "no file under test/ names:\n" + "\n".join(sorted(untested))
