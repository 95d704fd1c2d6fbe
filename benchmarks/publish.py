"""Rewrites the tables and the chart of docs/performance.md from the files of `bench.py --json`.

Each row comes from the last file that measured it.
"""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from common import chart, report
from common.row import Data
from rows import ROWS

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
CHARTED = {"kernels": "The workloads", "assorted": "Assorted kernels"}


def merge(files: Sequence[Path]) -> dict[str, Data]:
    outcomes: dict[str, Data] = {name: {"skipped": "it was not run"} for name in ROWS}
    for file in files:
        for name, outcome in json.loads(file.read_text()).items():
            if "skipped" not in outcome or "skipped" in outcomes[name]:
                outcomes[name] = outcome
    return outcomes


def rewrite(page: str, outcomes: dict[str, Data]) -> str:
    parts = {name: report.section(row, outcomes[name]) for name, row in ROWS.items()}
    parts["targets"] = report.targets_table(list(ROWS.values()), outcomes)
    for name, text in parts.items():
        place = re.search(rf"<!-- generated: {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
        if not place:
            sys.exit(f"the page has no '<!-- generated: {name} -->' and '<!-- end -->'")
        page = f"{page[: place.start(1)]}\n{text}\n\n{page[place.end(1) :]}"
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--page", type=Path, default=PAGE, help="the chart goes beside it")
    arguments = parser.parse_args()
    outcomes = merge(arguments.files)
    arguments.page.write_text(rewrite(arguments.page.read_text("utf-8"), outcomes), "utf-8")
    groups = {
        heading: outcomes[name]["data"]["times"]
        for name, heading in CHARTED.items()
        if "data" in outcomes[name]
    }
    arguments.page.with_suffix(".svg").write_text(chart.draw(groups))


if __name__ == "__main__":
    main()
