"""What index checks cost: every kernel as it is, beside itself with `boundscheck=False`."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np

from common import race
from common.peers import Loader
from common.processes import one_line
from common.row import (
    Data,
    Request,
    Row,
    Target,
    Unit,
    largest_of,
    markdown,
    mean_cell,
    mean_of,
    number,
    ratios,
)
from common.timing import Call
from workloads.cases import Case
from workloads.groups import EVERY

DEFAULT, UNCHECKED = "default", "unchecked kernel"
BATCH_SECONDS = 0.008


class Pairs:
    """With `full`, at the sizes for a GPU."""

    def __init__(self, full: bool) -> None:
        self._full, self._loader = full, Loader("kjit")
        cuda = self._loader.cuda
        ballast = cuda.device_array(race.COPY_BYTES // 4 if full else 1, np.float32)
        halve = self._loader.load(race.WARM_UP).halve[2048 if full else 1, 256]
        self._stopwatch = race.Stopwatch(cuda, partial(halve, ballast), BATCH_SECONDS)

    def _run(self, name: str, case: Case) -> tuple[Data, race.Outputs]:
        cuda = self._loader.cuda
        arguments = [cuda.to_device(value) if np.ndim(value) else value for value in case.args]
        launches: dict[str, Call] = {}
        for who, options in {DEFAULT: "", UNCHECKED: "boundscheck=False"}.items():
            kernel = self._loader.kernel(EVERY[name].file, name, options)
            launches[who] = partial(kernel[case.grid, case.block], *arguments)
            launches[who]()
        times = self._stopwatch.seconds(launches)
        return times, {who: race.outputs_of(go, case, arguments) for who, go in launches.items()}

    def compare(self, names: Sequence[str]) -> Data:
        data: Data = {"times": {}, "faults": {}}
        # The other cores rest while anything is timed.
        share = race.cores_to_use()
        with ThreadPoolExecutor(share) as pool:
            for start in range(0, len(names), share):
                some = names[start : start + share]
                cases = {name: pool.submit(EVERY[name].make, self._full) for name in some}
                wait(cases.values())
                comparisons = {}
                for name in some:
                    try:
                        case = cases.pop(name).result()
                        data["times"][name], outputs = self._run(name, case)
                        comparisons[name] = (outputs, case.tolerance, UNCHECKED)
                    except Exception as error:
                        data["faults"][name] = one_line(error)
                found = pool.map(lambda each: race.disagreements(*each), comparisons.values())
                for name, wrong in zip(comparisons, found, strict=True):
                    if wrong:
                        del data["times"][name]
                        data["faults"][name] = wrong[DEFAULT]
        return data


def measure(request: Request) -> Data:
    os.environ["KJIT_DEVICE"] = "cuda"
    os.environ.pop("KJIT_CHECKED", None)
    return Pairs(full=True).compare(request.chosen(EVERY))


def _costs(data: Data) -> dict[str, float]:
    return ratios(data["times"], DEFAULT, UNCHECKED)


def table(data: Data) -> str:
    costs = _costs(data)
    lines = [
        [name, number(entry[DEFAULT], 1e3), number(entry[UNCHECKED], 1e3), number(costs[name])]
        for name, entry in data["times"].items()
    ]
    header = ["kernel", "default, ms", "`boundscheck=False`, ms", "ratio"]
    return markdown(header, [*lines, ["**geometric mean**", "", "", mean_cell(costs)]])


_target = partial(Target, beside="`boundscheck=False`", unit=Unit.TIMES_AS_LONG)

CHECKS = Row(
    "checks",
    measure,
    table,
    [
        _target(
            "checked indices, geometric mean", limit=1.05, figure=lambda data: mean_of(_costs(data))
        ),
        _target(
            "checked indices, the worst kernel",
            limit=1.25,
            figure=lambda data: largest_of(_costs(data)),
        ),
    ],
    needs_gpu=True,
    workloads=EVERY,
)
