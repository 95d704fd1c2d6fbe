"""The whole programs in the README and the docs run."""

import re
import sys

import pytest

from .processes import ROOT, run, write

PROGRAMS = {
    f"{page.name}-{index}": block
    for page in [
        ROOT / "README.md",
        ROOT / "docs/python.md",
        ROOT / "docs/allocation.md",
        ROOT / "docs/types.md",
        ROOT / "docs/ufuncs.md",
    ]
    for index, block in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, tmp_path):
    assert "assert " in PROGRAMS[name]
    run(sys.executable, write(tmp_path / "program.py", PROGRAMS[name]))
