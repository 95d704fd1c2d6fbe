"""Slices: of a wanted shape, or with any bounds at all."""

from .scalars import Scalars
from .values import Array, DeadEnd, Scope, Shape, plus


class Views:
    def __init__(self, scalars: Scalars) -> None:
        self.scalars = scalars
        self.dice = scalars.dice

    def shape_within(self, array: Array) -> Shape:
        dice = self.dice
        if array.shape is None:
            raise DeadEnd
        shape = [
            0 if dice.chance(0.04) else max(dice.randint(1, n), dice.randint(1, n)) if n else 0
            for n in array.shape
        ]
        if len(shape) > 1 and dice.chance(0.5):
            del shape[dice.randrange(len(shape))]
        return tuple(shape)

    def shaped(self, scope: Scope, shape: Shape, bases: list[Array]) -> Array:
        """A view of one of `bases`."""
        bases = [base for base in bases if base.shape is not None]
        for _ in range(6):
            try:
                return self._shaped(scope, shape, self.dice.pick(bases))
            except DeadEnd:
                continue
        raise DeadEnd

    def _shaped(self, scope: Scope, shape: Shape, base: Array) -> Array:
        dice, text, extents = self.dice, base.text, base.shape
        if extents == shape and dice.chance(0.4):
            return base
        if len(extents) > 1 and dice.chance(0.25):
            text, extents = f"{text}.T", extents[::-1]
        if len(extents) == 1 and len(shape) == 2 and 1 not in shape:
            flat = self.slice(scope, extents[0], shape[0] * shape[1])
            return Array(f"{text}[{flat}].reshape{shape}", base.dtype, shape, base.writable)
        items, wanted = [], [*shape]
        for axis, extent in enumerate(extents):
            spare = len(extents) - axis - len(wanted)
            if spare < 0 and wanted[0] == 1:
                items.append("None")
                del wanted[0]
            if not wanted or (spare > 0 and (wanted[0] > extent or dice.chance(0.5))):
                items.append(self.scalars.index(scope, extent))
            else:
                items.append(self.slice(scope, extent, wanted.pop(0)))
        if set(wanted) - {1}:
            raise DeadEnd
        items += ["None"] * len(wanted)
        if ":" in items and dice.chance(0.3):
            items[items.index(":")] = "..."
        return Array(f"{text}[{', '.join(items)}]", base.dtype, shape, base.writable)

    def slice(self, scope: Scope, extent: int, length: int) -> str:
        dice = self.dice
        if length > extent:
            raise DeadEnd
        steps = [s for s in (1, 1, 1, -1, -1, 2, -2, 3, -3) if (length - 1) * abs(s) < extent]
        step = dice.choice(steps)
        tail = "" if step == 1 and dice.chance(0.8) else f":{self.scalars.exactly(scope, step)}"
        span = (length - 1) * abs(step) + 1
        if 0 < length and span < extent and dice.chance(0.3):
            at = self.scalars.below(scope, extent - span + 1)
            if step > 0:
                return f"{at}:{plus(at, span)}{tail}"
            return f"{plus(at, span - 1)}:{plus(at, -1 - extent)}{tail}"
        choices = [None] * (extent // 2 + 2) + [*range(-extent - 2, extent + 3)]
        while True:
            bounds = dice.choice(choices), dice.choice(choices)
            if len(range(extent)[bounds[0] : bounds[1] : step]) == length:
                texts = ("" if x is None else self.scalars.exactly(scope, x) for x in bounds)
                return ":".join(texts) + tail

    def ragged(self, scope: Scope, bases: list[Array]) -> Array:
        """One axis of one of `bases`, between any bounds."""
        dice, base = self.dice, self.dice.pick(bases)
        start, stop = ("" if dice.chance(0.3) else self.scalars.bound(scope) for _ in range(2))
        step = self.scalars.exactly(scope, dice.choice([1, 1, -1, -1, 2, -2, 3, -5]))
        if dice.chance(0.15):
            step = self.scalars.bound(scope)
            step = step if scope.may_fail else f"({step}) | 1"
        extents = base.shape or (None,)
        kept = dice.randrange(len(extents))
        items = [
            f"{start}:{stop}:{step}".removesuffix(":1")
            if axis == kept
            else self.scalars.index(scope, extent)
            for axis, extent in enumerate(extents)
        ]
        return Array(f"{base}[{', '.join(items)}]", base.dtype, None, base.writable)

    def shifted(self, scope: Scope, base: Array) -> tuple[str, list[Array]]:
        """A length, and two views with equal strides that lie a few elements apart."""
        dice, shape = self.dice, base.shape
        axis, step = dice.randrange(len(shape or [0])), dice.choice([1, 1, -1, -1, 2, -2])
        before, distance = ":, " * axis, dice.choice([1, 2, 2, 3])
        line = f"{base}[{before}::{self.scalars.exactly(scope, step)}]" if step != 1 else base
        if shape:
            extent = len(range(shape[axis])[::step][distance:])
            if not extent:
                raise DeadEnd
            shape = (*shape[:axis], extent, *shape[axis + 1 :])
        apart = self.scalars.exactly(scope, distance)
        return f"max(len({line}) - {apart}, 0)", [
            Array(f"{line}[{before}{bounds}]", base.dtype, shape, base.writable)
            for bounds in dice.sample([f"{apart}:", f":-{apart}"], 2)
        ]

    def alike(self, scope: Scope, first: Array) -> tuple[str, list[Array]]:
        """A length that only the kernel knows, and views that have it. The first is of `first`."""
        dice = self.dice
        lines = [array for array in scope.arrays if array.shape is None or len(array.shape) == 1]
        kind = dice.randrange(3)
        if kind == 0:
            length, bases, forms = f"len({first})", [first], ["", "[::-1]", "[:]"]
        elif kind == 1:
            length, bases = f"max(len({first}) - 1, 0)", [first]
            forms = ["[1:]", "[:-1]", "[1:]", "[:-1]", "[:0:-1]", "[-2::-1]"]
        else:
            bases = [first, dice.pick(lines)]
            length = f"min(len({first}), len({bases[1]}))"
            forms = [f"[:{length}]", f"[::-1][:{length}]", f"[len(@) - {length}:]"]
        return length, [
            Array(base.text + form.replace("@", base.text), base.dtype, None, base.writable)
            for base in bases
            for form in dice.sample(forms, len(forms))
        ]
