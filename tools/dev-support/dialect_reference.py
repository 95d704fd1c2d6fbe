"""Prints docs/dialect.md from the pages that TableGen wrote into a build folder.

Usage: dialect_reference.py BUILD_FOLDER
"""

import re
import sys
from pathlib import Path

HEADER = "<!-- Generated from include/kjit/Dialect/**/*.td; docs/development.md says how. -->"

# What the examples show better, or what only C++ needs.
NOISE = [
    r"^<!--.*?-->\n",
    r"^\[TOC\]\n",
    r" \(::kjit::kj::\w+\)",
    r"^Syntax:\n\n```\n.*?```\n",
    r"^(Traits|Interfaces|Effects): [^\n]*\n",
    r"^#### (Attributes|Operands|Results|Successors|Parameters|Statistics)\b.*?(?=^##|\Z)",
]


ENUMERATION = r"^### (\w+)\n\n_\w+_\n\n#### Cases:\n\n((?:\|.*\n)+)\n*"


def list_cases(enumeration: re.Match[str]) -> str:
    cases = re.findall(r"^\| (\w+) \| `", enumeration[2], flags=re.MULTILINE)
    return f"- {enumeration[1]}: `{'`, `'.join(cases)}`\n"


def main() -> None:
    folder = Path(sys.argv[1], "include/kjit/Dialect")
    dialect = (folder / "IR/Dialect.md").read_text()
    passes = (folder / "Transforms/Passes.md").read_text()
    text = f"{dialect}\n## Passes\n\n`kjit-opt` takes each as a flag.\n\n{passes}"
    text = re.sub(ENUMERATION, list_cases, text, flags=re.MULTILINE)
    text = text.replace("#### Options\n\n```\n", "#### Options\n\n```text\n")
    for pattern in NOISE:
        text = re.sub(pattern, "", text, flags=re.MULTILINE | re.DOTALL)
    print(HEADER, re.sub(r"\n{3,}", "\n\n", text).strip(), sep="\n\n")


if __name__ == "__main__":
    main()
