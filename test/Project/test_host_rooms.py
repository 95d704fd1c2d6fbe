"""The devices and the launch meet only through Core."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INCLUDE = re.compile(r'#include "(?:kjit/Host/|\.\./)?(Core|Launch|Cuda|Cpu)/')


@pytest.mark.parametrize("room", ["Core", "Launch", "Cuda", "Cpu"])
def test_a_room_includes_only_core(room):
    files = [*(ROOT / "lib/Host" / room).iterdir(), *(ROOT / "include/kjit/Host" / room).iterdir()]
    used = {(file.name, other) for file in files for other in INCLUDE.findall(file.read_text())}
    assert used
    assert not {(name, other) for name, other in used if other not in ("Core", room)}
