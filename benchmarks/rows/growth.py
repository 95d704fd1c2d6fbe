"""How the CPU time of a compile grows with the program."""

import time
from collections.abc import Callable

import numpy as np

from common.row import Data, Request, Row, Target, Unit, largest_of, markdown, number, ratios
from common.timing import seconds_of
from rows.compiling import PythonCompiler

FACTOR, ROUNDS = 10, 5
IMPORTS = "from numba import cuda\n"


def _kernel(statements: list[str]) -> str:
    body = ["i = cuda.grid(1)", "a, b = x[i], x[i + 1]", *statements, "out[i] = a + b"]
    return "@cuda.jit\ndef kernel(x, out):\n" + "".join(f"    {line}\n" for line in body)


def arithmetic(count: int) -> str:
    kinds = ["a = a * b + x[i + {n}]", "b = b * {n}.5 - a"]
    return _kernel([kinds[n % len(kinds)].format(n=n) for n in range(count)])


def control_flow(count: int) -> str:
    kinds = [
        "a = a * b + x[i + {n}]",
        "if a > {n}: out[i + {n}] = b",
        "for v in x[i : i + {n}]: b += v * a",
        "b = b * {n}.5 - a",
    ]
    return _kernel([kinds[n % len(kinds)].format(n=n) for n in range(count)])


def while_loops(count: int) -> str:
    return _kernel([f"while a < {n + 1}0: a += b" for n in range(count)])


def slice_assignments(count: int) -> str:
    return _kernel([f"out[{n}:] = x[{n}:] * {n}.5" for n in range(count)] + ["b = out[-1]"])


def nested_functions(count: int) -> str:
    results = ["a", *(f"f{n}(x, a * x[{n}] + {n}.5) - a" for n in range(count - 1))]
    functions = [
        f"@cuda.jit(device=True)\ndef f{n}(x, a):\n    return {result}\n"
        for n, result in enumerate(results)
    ]
    return "".join(functions) + _kernel([f"a = f{count - 1}(x, a)"])


#: With the lengths of the short programs.
PROGRAMS: dict[str, tuple[Callable[[int], str], list[int]]] = {
    "statements of arithmetic": (arithmetic, [200, 1000]),
    "statements with branches and loops": (control_flow, [40, 400]),
    "`while` loops": (while_loops, [20, 100]),
    "assignments to slices": (slice_assignments, [10, 100]),
    "nested device functions": (nested_functions, [20, 100]),
}


def measure(_: Request) -> Data:
    compiler, arguments = PythonCompiler("kjit"), [np.zeros(1), np.zeros(1)]

    def seconds(source: str) -> float:
        kernel = compiler.loader.load(IMPORTS + source).kernel
        return seconds_of(compiler.prepare(kernel, arguments), time.process_time)

    times = {}
    for kind, (write, counts) in PROGRAMS.items():
        for count in counts:
            sources = write(count), write(count * FACTOR)
            short, long = zip(*(map(seconds, sources) for _ in range(ROUNDS)), strict=True)
            times[f"{count:,} {kind}"] = {"short": min(short), "long": min(long)}
    return {"times": times}


def table(data: Data) -> str:
    lines = [
        [
            name,
            number(entry["short"], 1e3),
            number(entry["long"], 1e3),
            number(entry["long"] / entry["short"]),
        ]
        for name, entry in data["times"].items()
    ]
    return markdown(["program", "ms", f"{FACTOR} times as many, ms", "ratio"], lines)


GROWTH = Row(
    "growth",
    measure,
    table,
    [
        Target(
            f"compiling a program {FACTOR} times as long, the worst kind",
            "the short one",
            12,
            Unit.TIMES_AS_LONG,
            lambda data: largest_of(ratios(data["times"], "long", "short")),
        )
    ],
)
