"""Writes a kernel and its launch from a seed."""

import dataclasses
from collections.abc import Iterator

from ..case import Case
from .free_form import free_form
from .kernel import Kernel
from .loops import Family
from .values import DeadEnd, Dice

#: Each with its weight.
FAMILIES = {
    "free-form": (free_form, 5),
    "elementwise": (lambda kernel: Family(kernel).elementwise(), 1),
    "grid-stride": (lambda kernel: Family(kernel).grid_stride(), 1.5),
    "rows": (lambda kernel: Family(kernel).rows(), 1.25),
    "window": (lambda kernel: Family(kernel).window(), 1.25),
}
#: As KJIT_DISABLE names them.
OPTIMISATIONS = """small-indices no-overlap alignment block-size constants split-interior
    batch-loads merge-threads""".split()


def candidates(
    seed: int, families: list[str], large_share: float, every_variant: bool
) -> Iterator[tuple[str, Case]]:
    """Cases of one family, without end. The seed's own is the first that the oracle accepts."""
    dice = Dice(seed)
    [family] = dice.choices(families, [FAMILIES[name][1] for name in families])
    while True:
        dice.rough = dice.chance(0.25 if family == "free-form" else 0.5)
        kernel = Kernel(dice, large_share / (4 if family in ("free-form", "grid-stride") else 1))
        try:
            case = kernel.case(FAMILIES[family][0](kernel))
        except DeadEnd:
            continue
        some = ",".join(name for name in OPTIMISATIONS if dice.chance(0.3))
        others = [dice.choice(["all", some or "all", some or "all"])]
        variants = ("", *(["all", *OPTIMISATIONS] if every_variant else others))
        yield family, dataclasses.replace(case, variants=variants)
