"""Kernel time on a GPU: a row for each group of workloads, and one that sums them up."""

from collections.abc import Callable, Sequence
from functools import partial

from common import race
from common.row import (
    Data,
    Figure,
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
from workloads.groups import GROUPS

#: What each group holds, and what its CUDA C++ is called.
DESCRIPTIONS = {
    "kernels": ("written with the GPU in mind", "twin"),
    "assorted": ("of other kinds, as carefully written", "twin"),
    "everyday": ("as tutorials have them", "expert"),
    "habits": ("with the habits of packages", "expert"),
}
PEERS = ["NVRTC", "numba-cuda"]
#: Its twin knows a bound that the Python kernel does not.
UNEVEN = "edit_distance"


def table(rival: str, data: Data) -> str:
    times = data["times"]
    over_twin, over_numba = ratios(times, "kjit", "twin"), ratios(times, "kjit", "numba-cuda")
    lines = [
        [
            name,
            number(entry["kjit"], 1e3),
            number(entry["twin"], 1e3),
            entry.get("note") or number(entry.get("numba-cuda"), 1e3),
            number(over_twin[name]),
            number(over_numba.get(name)),
            number(speed := entry["bytes"] / entry["kjit"] if "bytes" in entry else None, 1e-9),
            f"{speed / data['copy']:.0%}" if speed else "",
        ]
        for name, entry in times.items()
    ]
    lines.append(["**geometric mean**", "", "", "", mean_cell(over_twin), mean_cell(over_numba)])
    lines[-1] += ["", ""]
    header = ["kernel", "kjit, ms", f"{rival}, ms", "numba-cuda, ms", f"kjit / {rival}"]
    header += ["kjit / numba-cuda", "kjit, GB/s", "of a copy's"]
    return (
        f"{markdown(header, lines)}\n\nA copy on the device moves "
        f"{number(data['copy'], 1e-9)} GB/s, counting bytes read and written."
    )


def groups_table(data: Data) -> str:
    def cells(times: Data, peer: str) -> list[str]:
        every = ratios(times, "kjit", peer)
        return [mean_cell(every), number(max(every.values(), default=None))]

    lines = [
        [
            f"{len(part['times'])} {DESCRIPTIONS[name][0]} (`{name}`)",
            f"{DESCRIPTIONS[name][1]}s",
            *cells(part["times"], "twin"),
            *cells(part["times"], "numba-cuda"),
        ]
        for name, part in data["parts"].items()
    ]
    header = ["kernels", "their CUDA C++", "kjit / CUDA C++", "worst", "kjit / numba-cuda", "worst"]
    return markdown(header, lines)


def _mean(data: Data) -> Figure | None:
    return mean_of(ratios(data["times"], "kjit", "twin"))


def _worst(counts: Callable[[str], bool], data: Data) -> Figure | None:
    every = ratios(data["times"], "kjit", "twin")
    return largest_of({name: ratio for name, ratio in every.items() if counts(name)})


def _worst_beside_numba(data: Data) -> Figure | None:
    times = {
        name: entry for part in data["parts"].values() for name, entry in part["times"].items()
    }
    return largest_of(ratios(times, "kjit", "numba-cuda"))


def _row(name: str, targets: Sequence[Target] = ()) -> Row:
    return Row(
        name,
        partial(race.measure, name),
        partial(table, DESCRIPTIONS[name][1]),
        targets,
        needs_gpu=True,
        peers=PEERS,
        needs=["NVRTC"],
        workloads=GROUPS[name],
    )


_target = partial(Target, unit=Unit.TIMES_AS_LONG)

KERNELS = _row(
    "kernels",
    [
        _target("kernel time, geometric mean", "the twins", 0.85, figure=_mean),
        _target(
            f"the worst kernel but `{UNEVEN}`",
            "its twin",
            1.15,
            figure=partial(_worst, UNEVEN.__ne__),
        ),
        _target(f"`{UNEVEN}`", "its twin", 1.5, figure=partial(_worst, UNEVEN.__eq__)),
    ],
)
ASSORTED_KERNELS = _row("assorted")
EVERYDAY_KERNELS = _row(
    "everyday",
    [
        _target("everyday kernels, geometric mean", "the experts", 1.5, figure=_mean),
        _target(
            "the worst everyday kernel", "its expert", 3, figure=partial(_worst, lambda _: True)
        ),
    ],
)
HABITS_KERNELS = _row("habits")
EVERY_GROUP = Row(
    "groups",
    None,
    groups_table,
    [
        _target(
            "the worst kernel of any group",
            "numba-cuda",
            1.03,
            figure=_worst_beside_numba,
            needs=["numba-cuda"],
        )
    ],
    needs_gpu=True,
    peers=PEERS,
    parts=list(GROUPS),
)
