"""Random programs that name expressions, and read them after writes to their operands."""

import os
import random

import numpy as np
import pytest
from oracle import agrees

SEEDS = int(os.environ.get("KJIT_TEST_SEEDS", "2"))

VECTORS = """{v} + {v}; {v} * 2 - {v}[:1]; {v}[::-1]; {m} @ {v}; {m}.sum(axis=0); {m}[:, 1]; {m}[n]
{v}.copy(); np.where({v} > 3, {v}, n); {v}[{v} % 3]; np.cross({v}, {v}); {m}.argmax(1); np.sort({v})
{m}.reshape(9)[1::3]; np.roll({v}, n); {m}.T.ravel()[n:n + 3]; {v}.cumsum()"""
MATRICES = "{m}.T; {v}[:, None] - {v}; {m} @ {m}; {m} + {v}; {m}[::-1]; {m}[:, {v} % 3]"
STATEMENTS = """{x} = {v}; {x} = {v}; {y} = {m}; {x}[n] = {v}.sum() % 7; {x}[:] = {v}; {x} += {v}
{y}[:] = {m}; {y}[n] = {v}; {x}[{v} > 2] = 1; {x}[{v} % 3] = {v}; put(log, {v}[1]); a %= 11"""


def program(rng):
    def choose(table, depth):
        text = rng.choice(table.replace("\n", "; ").split("; "))
        while "{" in text:
            start = text.index("{")
            kind = text[start + 1]
            if kind in "xy" or depth == 0 or rng.random() < 0.4:
                part = rng.choice(["u", "v", "w"] if kind in "xv" else ["a", "p"])
            else:
                part = f"({choose(VECTORS if kind == 'v' else MATRICES, depth - 1)})"
            text = text[:start] + part + text[start + 3 :]
        return text

    lines = ["u, v, w, p = a[0], b * 2, b, a + 1"]
    for _ in range(5):
        head = rng.choice(["", "", "for _ in range(n + 1):", "if u[0] > v[1]:"])
        body = [choose(STATEMENTS, 2) for _ in range(2)]
        lines += [head, *(f"    {line}" for line in body)] if head else body
    lines += [f"put(log, ({name} * 3).sum() + {name}.flat[2])" for name in "uvwp"]
    return "@cuda.jit\ndef k(log, a, b, n):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_program(kjit, seed):
    a = np.arange(9).reshape(3, 3) * 5 % 7
    agrees(kjit, 3, program(random.Random(seed)), a, np.array([4, -1, 2]), 1)
