"""Totals the JUnit reports in a folder: ctest.xml, and one for each suite that it names."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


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


def count(folder: Path) -> Counter[str]:
    total: Counter[str] = Counter()
    for suite in cases(folder / "ctest.xml"):
        counts = Counter(map(outcome, cases(folder / f"{suite.get('name')}.xml")))
        # A suite that crashed, or could not start, names no failed test.
        if outcome(suite) != "passed" and not counts["failed"]:
            counts["failed"] = 1
        # A suite that writes no report is one test.
        total += counts or Counter(passed=1)
    return total


def main() -> int:
    total = count(Path(sys.argv[1]))
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 0 if total["passed"] and not total["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
