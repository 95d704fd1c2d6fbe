"""What `kernel[grid, block].explain(...)` gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Note(NamedTuple):
    """Another line that a finding concerns."""

    message: str
    filename: str
    line: int
    column: int


class Finding(NamedTuple):
    """One thing that kjit does for a launch, or that holds it back."""

    name: str
    message: str
    filename: str
    line: int
    column: int
    holds_back: bool
    notes: tuple[Note, ...]

    def __str__(self) -> str:
        return f"{self.filename}:{self.line}:{self.column}: {self.message} [{self.name}]"


class Explanation:
    """The findings on one launch. It prints as a report."""

    def __init__(self, findings: Sequence[Finding], report: str) -> None:
        self._findings = tuple(findings)
        self._report = report.rstrip("\n")

    @property
    def obstacles(self) -> tuple[Finding, ...]:
        """Those that hold the launch back."""
        return tuple(finding for finding in self if finding.holds_back)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def __getitem__(self, index: int) -> Finding:
        return self._findings[index]

    def __repr__(self) -> str:
        return self._report
