"""Each fault of test/Generator/faults.toml can still be planted."""

import tomllib

import pytest

from processes import ROOT

FAULTS = tomllib.loads((ROOT / "test/Generator/faults.toml").read_text())


@pytest.mark.parametrize("name", FAULTS)
def test_its_file_holds_the_text_once(name):
    fault = FAULTS[name]
    assert (ROOT / fault["file"]).read_text().count(fault["right"]) == 1, fault["right"]
    assert fault["wrong"] != fault["right"]
