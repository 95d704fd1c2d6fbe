"""Loops that carry an index from round to round, so that only induction shows it to be in range."""

from .indices import Indices, Lines
from .values import indented


class Cursors:
    """Each loop reads `array`, which has one axis, and adds to `total`."""

    def __init__(self, indices: Indices, array: str, extent: str) -> None:
        self.indices, self.dice, self.array, self.extent = indices, indices.dice, array, extent
        self.slipped, self.end = indices.slipped, indices.limit(extent)
        self.at, self.other, self.round = (self.dice.name(name) for name in ("at", "to", "k"))

    def any(self) -> Lines:
        ways = {self._running: 5, self._search: 2, self._two_ends: 1, self._sinking: 1}
        ways |= {self._best: 1, self._scaled: 1.5, self._swapped: 1.5}
        return self.dice.first_of(ways)

    def _read(self, index: str) -> str:
        return f"total += {self.array}[{self.slipped(index)}]"

    def _for(self, body: Lines) -> Lines:
        dice, stop = self.dice, self.slipped(self.dice.choice([self.indices.count(), self.end]))
        bounds = dice.choice([stop] * 4 + [f"1, {stop}", f"i, {stop}", f"0, {stop}, 2"])
        return [f"for {self.round} in range({bounds}):", *indented(body)]

    def _running(self) -> Lines:
        dice, indices, at = self.dice, self.indices, self.at
        first = dice.choice(["0", "i", f"{self.end} - 1", f"i * {indices.count()}"])
        step = dice.choice([indices.offset, indices.offset, indices.count, lambda: self.round])()
        move = [f"{at} {dice.choice(['+=', '+=', '-='])} {step}"]
        way = dice.randrange(8)
        if way == 0:
            move = [f"if ({self.round} + i) % 3:", *indented(move)]
        elif way == 1:
            move += [f"if {at} >= {self.slipped(self.end)}:", f"    {at} = 0"]
        elif way == 2:
            move += [f"if {at} >= {self.slipped(self.end)}:", "    break"]
        elif way == 3:
            move = [f"{at} = {indices.confined(f'({at} + {step})', self.extent)}"]
        elif way == 4:
            move = [f"if {at} < {self.slipped(f'{self.end} - 1')}:", f"    {at} += 1"]
        body = dice.choice([[self._read(at), *move]] * 2 + [[*move, self._read(at)]])
        loop = self._for(body)
        if dice.chance(0.2):
            loop = [f"for {self.other} in range({indices.count()}):", *indented(loop)]
        return [f"{at} = np.int64({first})", *loop, *[self._read(at)] * dice.chance(0.25)]

    def _search(self) -> Lines:
        dice, low, high, middle = self.dice, self.at, self.other, self.round
        is_closed = dice.chance(0.4)
        top = self.slipped(f"{self.end} - {int(is_closed)}")
        halved = [f"({low} + {high}) // 2", f"{low} + ({high} - {low}) // 2"]
        test = dice.choice([f"{self.array}[{middle}] < i * 9", f"{middle} < i * 20 - 3"])
        return [
            f"{low}, {high} = np.int64(0), np.int64({top})",
            f"while {low} {'<=' if is_closed else '<'} {high}:",
            f"    {middle} = {dice.choice([*halved, f'({low} + {high}) >> 1'])}",
            f"    {self._read(middle)}",
            f"    if {test}:",
            f"        {low} = {middle} + {dice.choice('1112')}",
            "    else:",
            f"        {high} = {middle} - {int(is_closed)}",
            *[self._read(dice.choice([low, high]))] * dice.chance(0.3),
        ]

    def _two_ends(self) -> Lines:
        dice, left, right = self.dice, self.at, self.other
        body = [self._read(left), self._read(right), f"{left} += {dice.choice('112')}"]
        body.append(f"{right} -= {dice.choice('1102')}")
        dice.shuffle(body)
        return [
            f"{left}, {right} = np.int64({dice.choice('00i')}), {self.slipped(f'{self.end} - 1')}",
            f"while {left} {dice.choice(['<', '<='])} {right}:",
            *indented(body),
        ]

    def _sinking(self) -> Lines:
        """As in an insertion sort."""
        at, floor = self.at, self.dice.choice(["0", "0", "1", f"-{self.indices.count()}"])
        inner = [f"while {at} >= {floor} and {self.array}[{at}] > i - 5:", f"    {at} -= 1"]
        return self._for([f"{at} = {self.round} - 1", *inner, self._read(f"{at} + 1")])

    def _best(self) -> Lines:
        at, chosen = self.at, self.slipped(self.round)
        body = [f"if {self.round} % 4 != i:", f"    {at} = {chosen}"]
        return [f"{at} = {self.dice.choice('001i')}", *self._for(body), self._read(at)]

    def _scaled(self) -> Lines:
        """As in a scan, or a sum by a tree."""
        dice, at = self.dice, self.at
        if dice.chance(0.5):
            head = [f"{at} = 1", f"while {at} {dice.choice(['<', '<='])} {self.end}:"]
            move = dice.choice(["*= 2", "<<= 1", f"+= {at}"])
        else:
            head = [f"{at} = ({self.slipped(self.end)}) // 2", f"while {at} > 0:"]
            move = dice.choice(["//= 2", ">>= 1"])
        index = dice.choice([f"i + {at}", f"i + {at}", f"i - {at}", f"i ^ {at}", f"i | {at}", at])
        test = dice.choice([f"i < {self.slipped(at)}", f"i >= {at}", f"i < {self.end}"])
        return [*head, f"    if {test}:", f"        {self._read(index)}", f"    {at} {move}"]

    def _swapped(self) -> Lines:
        """Two views of different lengths take turns."""
        dice, one, other, count = self.dice, self.at, self.other, self.indices.count
        views = (f"{self.array}[{dice.choice(['1:', '2:', f':{count()}', 'i:'])}]" for _ in "ab")
        turn = [f"{one}, {other} = {other}, {one}"] * 3 + [f"{one} = {one}[1:]"]
        body = [f"total += {one}[{dice.choice([self.round, 'i'])}]", dice.choice(turn)]
        return [f"{one}, {other} = {', '.join(views)}", *self._for(body)]
