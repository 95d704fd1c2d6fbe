"""Runs clang-tidy on the sources that have not passed as they are now.

A pass is remembered under a hash of all that decides it: clang-tidy, the compile command, every
file that Ninja saw the compiler read, and the .clang-tidy files above those. So build first.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SECONDS_KEPT = 30 * 24 * 3600


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def files_read(build: Path) -> dict[str, list[str]]:
    """For each object whose record is up to date, its source and headers."""
    found = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        heading, *files = record.strip().split("\n    ")
        if heading.endswith("(VALID)"):
            found[heading.partition(": #deps")[0]] = files
    return found


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def settings_above(path: Path) -> str:
    own = path / ".clang-tidy"
    above = settings_above(path.parent) if path != path.parent else ""
    return above + (digest(own) if own.is_file() else "")


class Linter:
    def __init__(self, tool: Path, build: Path, passes: Path) -> None:
        self.command = [str(tool), "--quiet", "-p", str(build)]
        self.identity = [*self.command, output_of(tool, "--version"), digest(tool)]
        self.build, self.passes = build, passes
        self.started = time.time()
        self.describe = functools.cache(self._describe)

        read = files_read(build)
        self.compiles: dict[Path, list[tuple[str, list[str]]]] = {}
        for entry in json.loads((build / "compile_commands.json").read_text()):
            words = shlex.split(entry["command"])
            files = read.get(words[words.index("-o") + 1], [])
            self.compiles.setdefault(Path(entry["file"]), []).append((entry["command"], files))

    def _describe(self, name: str) -> str:
        path = (self.build / name).resolve()
        return f"{path} {digest(path)} {settings_above(path.parent)}"

    def record_of(self, source: Path) -> Path | None:
        """The file that says that it passed. A source that the build does not compile has none."""
        compiles = self.compiles.get(source)
        if not compiles or not all(files for _, files in compiles):
            return None
        facts = [(command, sorted({*map(self.describe, files)})) for command, files in compiles]
        return self.passes / hashlib.sha256(repr((self.identity, facts)).encode()).hexdigest()

    def was_edited_meanwhile(self, source: Path) -> bool:
        paths = (self.build / name for _, files in self.compiles[source] for name in files)
        return any(not path.exists() or path.stat().st_mtime > self.started for path in paths)

    def check(self, source: Path, record: Path | None) -> bool:
        done = subprocess.run(
            [*self.command, source], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        if done.returncode:
            os.write(sys.stdout.fileno(), done.stdout)
        elif record and not self.was_edited_meanwhile(source):
            record.touch()
        return done.returncode == 0

    def run(self, sources: list[Path]) -> bool:
        self.passes.mkdir(parents=True, exist_ok=True)
        due = {}
        for source in sources:
            record = self.record_of(source)
            if record and record.exists():
                record.touch()
            else:
                due[source] = record
        print(f"Checking {len(due)} of {len(sources)} sources", flush=True)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return all([*pool.map(self.check, due, due.values())])

    def forget_old_passes(self) -> None:
        for record in self.passes.iterdir():
            if record.stat().st_mtime < self.started - SECONDS_KEPT:
                record.unlink(missing_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the path of clang-tidy")
    parser.add_argument("build", type=Path)
    parser.add_argument("sources", type=Path, nargs="*")
    options = parser.parse_args()

    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    linter = Linter(options.tool, options.build.resolve(), caches / "kjit-clang-tidy")
    passed = linter.run([source.resolve() for source in options.sources])
    linter.forget_old_passes()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
