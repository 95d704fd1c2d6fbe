"""Compares callables by batches of calls."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

Call = Callable[[], Any]


def alternating_medians(
    samplers: Mapping[str, Callable[[], float]], rounds: int
) -> dict[str, float]:
    """They take turns, so that a drifting clock treats all alike."""
    samples = [[sample() for sample in samplers.values()] for _ in range(rounds)]
    return dict(zip(samplers, map(statistics.median, zip(*samples, strict=True)), strict=True))


def seconds_of(call: Call, clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    call()
    return clock() - start


def best_seconds(call: Call, budget: float = 0.3) -> float:
    """After a first call, the quickest of as many as fit the budget, and at least three."""
    call()
    samples: list[float] = []
    while len(samples) < 3 or sum(samples) < budget:
        samples.append(seconds_of(call))
    return min(samples)
