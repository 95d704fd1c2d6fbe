"""The first launch of every kernel, as the rows of the groups timed it."""

from common.row import Data, Row, Target, Unit, markdown, mean_cell, mean_of, number, ratios
from workloads.groups import GROUPS


def _times(data: Data) -> dict[str, Data]:
    return {
        name: entry["first"]
        for group in data["parts"].values()
        for name, entry in group["times"].items()
    }


def _speedups(data: Data) -> dict[str, float]:
    return ratios(_times(data), "numba-cuda", "kjit")


def table(data: Data) -> str:
    times, speedups, compilers = _times(data), _speedups(data), ["kjit", "numba-cuda"]
    lines = [
        [name, *(number(entry.get(who), 1e3) for who in compilers), number(speedups.get(name))]
        for name, entry in times.items()
    ]
    means = [
        mean_cell({name: entry[who] * 1e3 for name, entry in times.items() if who in entry})
        for who in compilers
    ]
    header = ["kernel", *(f"{who}, ms" for who in compilers), "times faster"]
    return markdown(header, [*lines, ["**geometric mean**", *means, mean_cell(speedups)]])


FIRST_LAUNCH = Row(
    "first-launch",
    None,
    table,
    [
        Target(
            "a first launch, geometric mean",
            "numba-cuda",
            5,
            Unit.TIMES_FASTER,
            lambda data: mean_of(_speedups(data)),
            needs=["numba-cuda"],
        )
    ],
    needs_gpu=True,
    peers=["numba-cuda"],
    parts=list(GROUPS),
)
