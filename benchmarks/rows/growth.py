"""How the CPU time of a compile grows with the program."""

import random
import time
from collections.abc import Callable

import numpy as np

from common.row import (
    Data,
    Figure,
    Request,
    Row,
    Target,
    Unit,
    largest_of,
    markdown,
    number,
    ratios,
)
from common.timing import seconds_of
from rows.compiling import PythonCompiler

FACTOR, ROUNDS = 10, 5
IMPORTS = "import math\nfrom numba import cuda\n"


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


def chemistry(count: int) -> str:
    """As a generator writes a mechanism: each reaction's rate, and then what the rates change."""
    rng, species = random.Random(0), range(min(count, 53))
    rates, changes = [], []
    for n in range(count // 2):
        first, second, product = rng.sample(species, 3)
        energy = rng.uniform(1, 99)
        rates.append(f"q{n} = math.exp(-{energy:.4f} / T) * y[{first}] ** 2 * y[{second}]")
        changes.append(f"d[{first}] -= q{n}; d[{product}] += 2 * q{n}")
    return _kernel(["y, d, T = x, out, x[-1]", *rates, *changes, "b = d[0] + d[1]"])


CHEMISTRY_LINES, CHEMISTRY = 3000, "lines of chemistry"

#: With the lengths of the short programs.
PROGRAMS: dict[str, tuple[Callable[[int], str], list[int]]] = {
    "statements of arithmetic": (arithmetic, [200, 1000]),
    "statements with branches and loops": (control_flow, [40, 400]),
    "`while` loops": (while_loops, [20, 100]),
    "assignments to slices": (slice_assignments, [10, 100]),
    "nested device functions": (nested_functions, [20, 100]),
    CHEMISTRY: (chemistry, [CHEMISTRY_LINES]),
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


def _worst(data: Data, *, of_chemistry: bool) -> Figure | None:
    every = ratios(data["times"], "long", "short")
    return largest_of(
        {name: ratio for name, ratio in every.items() if name.endswith(CHEMISTRY) == of_chemistry}
    )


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
            lambda data: _worst(data, of_chemistry=False),
        ),
        Target(
            f"compiling {CHEMISTRY_LINES * FACTOR:,} {CHEMISTRY}",
            f"{CHEMISTRY_LINES:,} lines",
            15,
            Unit.TIMES_AS_LONG,
            lambda data: _worst(data, of_chemistry=True),
        ),
    ],
)
