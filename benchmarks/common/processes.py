"""Runs a measurement in a process of its own, or through a program of the build."""

import multiprocessing
import os
import subprocess
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

BIN_DIR = Path(os.environ.get("KJIT_BIN_DIR", Path(__file__).parents[2] / "build" / "bin"))

Result = TypeVar("Result")


class BenchError(Exception):
    pass


def one_line(error: BaseException) -> str:
    return str(error) if isinstance(error, BenchError) else repr(error)[:200]


def _call(function: Callable[..., Result], *arguments: Any) -> Result:
    warnings.simplefilter("ignore")
    try:
        return function(*arguments)
    except BenchError:
        raise
    except Exception as error:
        # A peer's exception may not survive pickling.
        traceback.print_exc()
        raise BenchError(one_line(error)) from None


class Process(ProcessPoolExecutor):
    """So that nothing that one measurement imports, warms or breaks reaches another."""

    def __init__(self) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"))

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return self.submit(_call, function, *arguments).result()
        except BrokenExecutor:
            raise BenchError("its process crashed") from None


def in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    with Process() as process:
        return process.call(function, *arguments)


def output_of(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise BenchError(f"{error}; run tools/dev build, or set KJIT_BIN_DIR") from error
    if done.returncode != 0:
        raise BenchError(done.stderr.strip() or f"{command[0]} ended with {done.returncode}")
    return done.stdout


def kjit_bench(*arguments: str | Path) -> dict[str, str]:
    """Runs the tool, and reads its `name: value` lines."""
    lines = output_of(BIN_DIR / "kjit-bench", *arguments).splitlines()
    return dict(line.split(": ", 1) for line in lines)
