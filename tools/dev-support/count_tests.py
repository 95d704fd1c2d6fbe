"""Totals the JUnit reports in a folder: ctest.xml, and one for each suite that it names.

It fails if a test failed, or was skipped beyond what expected-skips.toml allows.
"""

import os
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

EXPECTED_SKIPS = Path(__file__).with_name("expected-skips.toml")


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is not None or case.get("status") == "notrun":
        return "skipped"
    return "passed"


def cases(report: Path) -> list[ElementTree.Element]:
    try:
        return list(ElementTree.parse(report).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return []


def count(folder: Path) -> tuple[Counter[str], list[ElementTree.Element]]:
    """The number of tests with each outcome, and those that were skipped."""
    total: Counter[str] = Counter()
    skipped = []
    for suite in cases(folder / "ctest.xml"):
        tests = cases(folder / f"{suite.get('name')}.xml")
        skipped += [test for test in tests if outcome(test) == "skipped"]
        counts = Counter(map(outcome, tests))
        # A suite that crashed, or could not start, names no failed test.
        if outcome(suite) != "passed" and not counts["failed"]:
            counts["failed"] = 1
        # A suite that writes no report is one test.
        total += counts or Counter(passed=1)
    return total, skipped


def reason_of(case: ElementTree.Element) -> str:
    note = case.find("skipped")
    if note is None:
        return "disabled"
    # Of a module that skips as it is imported, pytest gives the reason only in the text.
    message = note.get("message", "")
    return (note.text or "") if message == "collection skipped" else message


def unexpected_skips(skipped: list[ElementTree.Element], device: str) -> Iterator[str]:
    for entry in tomllib.loads(EXPECTED_SKIPS.read_text())["skips"]:
        if entry.get("device", device) != device:
            continue
        reasons = entry["reasons"]
        rest = [case for case in skipped if not any(each in reason_of(case) for each in reasons)]
        number, skipped = len(skipped) - len(rest), rest
        if number > entry.get("most", number):
            yield f"{number} tests, where {entry['most']} may be: {' or '.join(reasons)}"
    for case in skipped:
        yield f"{case.get('classname')}.{case.get('name')}: {reason_of(case)}"


def main() -> int:
    total, skipped = count(Path(sys.argv[1]))
    surprises = [*unexpected_skips(skipped, os.environ.get("KJIT_DEVICE") or "cpu")]
    if surprises:
        print(f"Skipped beyond what {EXPECTED_SKIPS} allows:", *surprises, sep="\n  ")
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 0 if total["passed"] and not total["failed"] and not surprises else 1


if __name__ == "__main__":
    sys.exit(main())
