"""Holds each of numba-cuda's tests to the outcome that expected/ gives it."""

import binaries
import pytest

import conformance
from conformance import LISTS, MODULES, run_module, surprises

# The quick tier runs the first module of each list, unless that waits for nvcc.
FIRSTS = {next(iter(part["modules"])) for part in LISTS} - binaries.USERS


@pytest.mark.parametrize(
    "module",
    [name if name in FIRSTS else pytest.param(name, marks=pytest.mark.slow) for name in MODULES],
)
def test_outcomes_are_as_listed(module):
    found = [f"{surprise}\n{detail}" for surprise, detail in surprises(module, run_module(module))]
    assert not found, "\n\n".join(found)


def test_every_module_on_the_language_is_listed():
    tests = conformance.FOLDER / "tests"
    paths = [*tests.glob("cudapy/test_*.py"), *tests.glob("doc_examples/test_*.py")]
    names = {f"{path.parent.name}/{path.stem}" for path in paths}
    assert names and sorted(names - MODULES.keys()) == []


SAMPLE = """
import os, unittest
from numba.cuda import cudaimpl

registry = cudaimpl.Registry()

@registry.register
class U(unittest.TestCase):
    def test_of_a_class_that_is_not_defined(self):
        pass

class T(unittest.TestCase):
    @unittest.skipIf(registry.is_empty, "why")
    def test_6_is_not_defined(self):
        pass

    def test_1_crash(self):
        os._exit(0)

    def test_2_pass(self):
        self.assertEqual(1 + 1, 2)

    def test_3_subtest(self):
        for i in range(2):
            with self.subTest(i=i):
                self.assertEqual(i, 1)

    def test_4_expects_an_error_from_a_missing_name(self):
        with self.assertRaises(Exception):
            cudaimpl.lower()

    def test_5_skip(self):
        self.skipTest("why")
"""


def test_adapter_reports_whatever_does_not_pass(tmp_path, monkeypatch):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_sample.py").write_text(SAMPLE)
    monkeypatch.setattr(conformance, "FOLDER", tmp_path)
    results = run_module("test_sample")
    outcomes = [outcome for outcome, _ in results.values()]
    assert outcomes == ["failed", "crashed", "passed", "failed", "failed", "skipped", "failed"]
    assert len(list(surprises("test_sample", results))) == 6
