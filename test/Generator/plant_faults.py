"""Shows that the generator can fail: plants each fault of faults.toml, builds, and runs it.

It edits the checkout and its build, and puts both back.
"""

import argparse
import contextlib
import re
import signal
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FAULTS = tomllib.loads((HERE / "faults.toml").read_text())


def build() -> None:
    command = ["cmake", "--build", ROOT / "build", "--target", "libkjit"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stdout + result.stderr)


@contextlib.contextmanager
def planted(fault: dict[str, str]) -> Iterator[None]:
    path = ROOT / fault["file"]
    original = path.read_text()
    if original.count(fault["right"]) != 1:
        sys.exit(f"{path} no longer has '{fault['right']}' exactly once; update faults.toml")
    try:
        path.write_text(original.replace(fault["right"], fault["wrong"]))
        build()
        yield
    finally:
        path.write_text(original)


def first_failure(fault: dict[str, str], *options: object) -> tuple[int, str] | None:
    """The seed, and what went wrong."""
    with tempfile.TemporaryDirectory() as output:
        options += ("--max-failures", 1, "--output", output)
        if "family" in fault:
            options += ("--family", fault["family"])
        command = [sys.executable, HERE / "generate.py", *map(str, options)]
        result = subprocess.run(command, capture_output=True, text=True)
    found = re.search(r"^seed (\d+): (.*?):", result.stdout, re.MULTILINE)
    if result.returncode and not found:
        sys.exit(result.stdout + result.stderr)
    return found and (int(found[1]), found[2])


def fails(tests: str) -> bool:
    command = [sys.executable, "-m", "pytest", "--quiet", "--exitfirst", tests]
    # A fault may also crash the tests' process.
    return subprocess.run(command, capture_output=True, cwd=ROOT).returncode not in (0, 2, 3, 4, 5)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FAULT", help=f"of {', '.join(FAULTS)}")
    parser.add_argument("--count", type=int, default=3000, help="the most kernels for a fault")
    options = parser.parse_args()
    if unknown := set(options.names) - set(FAULTS):
        parser.error(f"no fault is named {', '.join(unknown)}")

    # So that the checkout is put back then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    caught, seeds = {}, {}
    try:
        for name in options.names or FAULTS:
            tests = FAULTS[name].get("tests")
            with planted(FAULTS[name]):
                if tests:
                    caught[name] = fails(tests)
                    outcome = f"caught by {tests}"
                elif failure := first_failure(FAULTS[name], "--count", options.count):
                    caught[name], seeds[name] = True, failure[0]
                    outcome = f"caught by kernel {failure[0] + 1}: {failure[1]}"
            print(f"{name}: {outcome if caught.setdefault(name, False) else 'missed'}", flush=True)
    finally:
        build()
    for name, seed in seeds.items():
        if first_failure(FAULTS[name], "--seed", seed, "--count", 1):
            sys.exit(f"seed {seed} fails without the fault {name} too")
    for tests in {FAULTS[name].get("tests") for name in caught} - {None}:
        if fails(tests):
            sys.exit(f"{tests} fails without a fault too")
    missed = [*caught.values()].count(False)
    print(f"{len(caught) - missed} caught, {missed} missed")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
