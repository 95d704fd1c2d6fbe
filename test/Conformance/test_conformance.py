"""Holds each of numba-cuda's tests to the outcome that expected.toml gives it."""

import pytest

from conformance import MODULES, run_module, surprises


@pytest.mark.parametrize("module", MODULES)
def test_outcomes_are_as_listed(module):
    found = [f"{surprise}\n{detail}" for surprise, detail in surprises(module, run_module(module))]
    assert not found, "\n\n".join(found)
