"""The count at the end of `tools/dev test` fails if tests are skipped that should have run."""

import sys

import pytest

from processes import ROOT, run, write

NEEDS_GPU = '<testcase classname="c" name="t"><skipped message="needs a GPU"/></testcase>'
ONLY_CPU = '<testcase classname="c" name="t"><skipped message="a GPU would hang"/></testcase>'
NO_PTXAS = '<testcase classname="c" name="t"><skipped message="no ptxas"/></testcase>'
DISABLED = '<testcase classname="c" name="t" status="notrun"/>'
NO_MODULE = """<testcase classname="" name="m">
    <skipped message="collection skipped">could not import '{}'</skipped></testcase>"""


@pytest.mark.parametrize(
    ("device", "tests", "complaint"),
    [
        ("cpu", [NEEDS_GPU], None),
        ("cuda", [ONLY_CPU, NO_MODULE.format("cupy")], None),
        ("cuda", [NEEDS_GPU], "c.t: needs a GPU"),
        ("cpu", [ONLY_CPU], "c.t: a GPU would hang"),
        ("cpu", [NEEDS_GPU, NO_PTXAS], "c.t: no ptxas"),
        ("cpu", [DISABLED], "c.t: disabled"),
        ("cpu", [NO_MODULE.format("numba")], "m: could not import 'numba'"),
        ("cpu", [NEEDS_GPU] * 3000, "3000 tests, where"),
    ],
)
def test_only_expected_skips_pass(tmp_path, device, tests, complaint):
    write(tmp_path / "ctest.xml", '<testsuite><testcase name="suite"/></testsuite>')
    write(tmp_path / "suite.xml", f'<testsuite><testcase name="ok"/>{"".join(tests)}</testsuite>')
    script, env = ROOT / "tools/dev-support/count_tests.py", {"KJIT_DEVICE": device}
    done = run(sys.executable, script, tmp_path, env=env, status=1 if complaint else 0)
    *complaints, counts = done.stdout.splitlines()
    assert counts == f"1 passed, 0 failed, {len(tests)} skipped"
    assert complaint in complaints[-1] if complaint else not complaints
