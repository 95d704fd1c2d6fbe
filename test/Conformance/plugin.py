"""The pytest plugin of a process that runs one of numba-cuda's test modules.

It logs each test as it starts and ends, so that a crash or a hang costs one test alone.
"""

import faulthandler
import importlib
import json
import os
from pathlib import Path

import pytest
from tolerance import MissingError

import upstream

LOG = Path(os.environ["KJIT_CONFORMANCE_LOG"])
SECONDS_FOR_A_TEST = 300


def log(test, outcome, detail=""):
    with LOG.open("a") as file:
        print(json.dumps([test, outcome, detail]), file=file)


def name_of(node):
    return node.nodeid.partition("::")[2]


class Module(pytest.Module):
    def _getobj(self):
        parts = self.path.relative_to(upstream.FOLDER).with_suffix("").parts
        try:
            return importlib.import_module(".".join(["upstream", *parts]))
        except MissingError as error:
            raise ImportError(error) from error


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


def pytest_collect_directory(path, parent):
    # As a package, pytest would import the folder's __init__.py by itself.
    return pytest.Dir.from_parent(parent, path=path)


@pytest.fixture
def initialize_from_pytest_config(request):
    """Their test cases ask for this, from a conftest.py that is not in the wheel."""
    request.cls._dump_failed_filechecks = False


def pytest_collection_modifyitems(items):
    done = {json.loads(line)[0] for line in LOG.read_text().splitlines()}
    items[:] = [item for item in items if name_of(item) not in done]


def pytest_collectreport(report):
    if report.failed:
        log("(import)", "failed", report.longreprtext)
    elif report.skipped:
        log("(import)", "skipped", report.longreprtext)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    log(name_of(item), "crashed")
    faulthandler.dump_traceback_later(SECONDS_FOR_A_TEST, exit=True, file=2)
    reports.clear()
    result = yield
    faulthandler.cancel_dump_traceback_later()

    # Set-up, call, tear-down and each subtest have a report of their own.
    failed = [report.longreprtext for report in reports if report.failed]
    skipped = [report.longreprtext for report in reports if report.skipped]
    outcome = "failed" if failed else "skipped" if skipped else "passed"
    log(name_of(item), outcome, (failed or skipped or [""])[0])
    return result


reports = []


def pytest_runtest_logreport(report):
    reports.append(report)
