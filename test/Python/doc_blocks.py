"""The code blocks of the README and the docs. docs/development.md says how each kind is marked."""

import re
import textwrap
from dataclasses import dataclass

from processes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

FENCED = re.compile(r"^( *)```(?P<info>.*)\n(?P<text>(?s:.*?))^\1```$", re.MULTILINE)
INDENTED = re.compile(r"\n\n(?: {4}|\t)")


@dataclass
class Block:
    place: str
    language: str
    mark: str  # Such as "gpu", "file" or "frame".
    name: str  # What follows "file=" or "frame=".
    text: str


def blocks_of(page):
    text = page.read_text("utf-8")
    for match in FENCED.finditer(text):
        language, _, rest = match["info"].partition(" ")
        mark, _, name = rest.partition("=")
        line = text.count("\n", 0, match.start()) + 1
        yield Block(f"{page.name}:{line}", language, mark, name, textwrap.dedent(match["text"]))


def unfenced_lines(page):
    """The lines at which an indented block starts, or a fence that has no partner."""
    prose = FENCED.sub(lambda match: "." + "\n." * match[0].count("\n"), page.read_text("utf-8"))
    found = [*INDENTED.finditer(prose), *re.finditer(r"(?m)^ *(```|~~~)", prose)]
    return [prose.count("\n", 0, match.end()) + 1 for match in found]
