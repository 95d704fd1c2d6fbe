import sys
from pathlib import Path

import pytest

from processes import run


@pytest.mark.slow
def test_a_short_soak_leaves_memory_flat():
    assert run(sys.executable, Path(__file__).with_name("soak.py"), 100).stdout.endswith("flat\n")
