"""Which chains there are."""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

from .operations import INTEGERS, OPERATIONS, TYPES, edges

#: One instruction of a GPU may do several of these.
_FUSIBLE = ["min", "max", "add", "subtract", "negate", "abs"]
_ACCUMULATING = ["min", "max", "add", "subtract", "multiply", "and", "or", "xor", "keep"]
#: With 0, 1 or -1 as an operand, these clamp, negate or have a result that a range decides.
_BOUNDING = [*_FUSIBLE, "lesser", "greater", "less", "at least", "equal", "multiply"]
#: The most turns of a loop, and so the elements that one of its loads takes.
MOST_TURNS = 9


class Node(NamedTuple):
    """An operation, a "cast", or a leaf: "load", "constant", "argument" or the loop's "top"."""

    name: str
    dtype: str
    operands: tuple["Node", ...] = ()
    #: Where a load reads, or the value of a constant or an argument.
    value: int | float = 0

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def with_operand(self, position: int, operand: "Node") -> "Node":
        return self._replace(
            operands=(*self.operands[:position], operand, *self.operands[position + 1 :])
        )


class Chain(NamedTuple):
    """With a `start`, it is a loop whose every turn assigns the expression to `top`."""

    expression: Node
    start: Node | None = None
    turns: int = 0
    turns_are_constant: bool = True

    @property
    def operations(self) -> list[tuple[str, str]]:
        """Each with the type of its operands."""
        return [
            (f"cast to {node.dtype}" if node.name == "cast" else node.name, node.operands[0].dtype)
            for node in self.expression.walk()
            if node.operands
        ]


def _singles(dtype: str, names: list[str]) -> list[Node]:
    """Each of those operations that gives `dtype`, on loads."""
    nodes = [
        Node(name, dtype, (Node("load", dtype),) * operation.arity)
        for name, operation in OPERATIONS.items()
        if name in names and (operation.takes_floats or dtype in INTEGERS)
    ]
    sources = [other for other in TYPES if other != dtype and "cast" in names]
    return nodes + [Node("cast", dtype, (Node("load", other),)) for other in sources]


def _grown(node: Node, names: list[str]) -> Iterator[Node]:
    """With one more operation, in place of a load."""
    if node.name == "load":
        yield from _singles(node.dtype, names)
    for position, operand in enumerate(node.operands):
        if position and operand == node.operands[0] and OPERATIONS[node.name].commutes:
            continue
        yield from (node.with_operand(position, grown) for grown in _grown(operand, names))


def _trees(dtype: str, names: list[str], size: int) -> list[Node]:
    trees = [Node("load", dtype)]
    for _ in range(size):
        trees = [*dict.fromkeys(grown for tree in trees for grown in _grown(tree, names))]
    return trees


def _loops(dtype: str, names: list[str]) -> Iterator[Node]:
    """Such as `max(top, -x[k])` and `-max(top, x[k])`."""
    top = Node("top", dtype)
    for step in _singles(dtype, _ACCUMULATING):
        for side in range(1 if OPERATIONS[step.name].commutes else 2):
            turn = step.with_operand(side, top)
            yield turn
            yield from (turn.with_operand(1 - side, inner) for inner in _singles(dtype, names))
            yield from (outer.with_operand(0, turn) for outer in _singles(dtype, _FUSIBLE))


def _with_unit(dtype: str, inner: Node, names: list[str]) -> Iterator[Node]:
    """Each operation on `inner`, with 0, 1 or -1 on either side of it."""
    for node in _singles(dtype, names):
        if len(node.operands) == 1:
            yield node.with_operand(0, inner)
            continue
        for value in (0, 1) if dtype[0] == "u" else (0, 1, -1):
            operands = (inner, Node("constant", dtype, (), value))
            yield node._replace(operands=operands)
            if not OPERATIONS[node.name].commutes:
                yield node._replace(operands=operands[::-1])


def _bounded(dtype: str) -> Iterator[Node]:
    """Such as `max(min(x, 1), 0)` and `abs(x) >= 0`."""
    for inner in _with_unit(dtype, Node("load", dtype), _BOUNDING):
        yield from _with_unit(dtype, inner, _BOUNDING)


class Shapes:
    """The chains that give one type."""

    def __init__(self, dtype: str, seed: int) -> None:
        self._dtype, self._dice = dtype, random.Random(f"{dtype} {seed}")
        self._edges = {other: edges(other).tolist() for other in TYPES}
        self._names = [*OPERATIONS, "cast"]

    def chains(self, random_ones: int) -> list[Chain]:
        dice, dtype = self._dice, self._dtype
        trees = _trees(dtype, self._names, 2) + _trees(dtype, _FUSIBLE, 3)
        chains = [Chain(tree) for tree in trees] + [Chain(self._mixed(tree)) for tree in trees]
        chains += map(Chain, _bounded(dtype))
        for turn in _loops(dtype, self._names):
            chains.append(Chain(turn, Node("load", dtype), 4))
            chains.append(self._looped(self._mixed(turn, 0.15)))
        for _ in range(random_ones):
            # Few names make repeats likely, and so instructions of three inputs.
            names = dice.sample(_FUSIBLE, 2) + dice.sample(self._names, 2) + ["cast"]
            if dice.random() < 0.15:
                turn = dice.choice(_singles(dtype, _ACCUMULATING))
                turn = turn.with_operand(0, Node("top", dtype))
                chains.append(self._looped(self._mixed(self._longer(turn, names, 2), 0.15)))
            else:
                tree = self._longer(Node("load", dtype), names, dice.choice([3, 4, 4]))
                chains.append(Chain(self._mixed(tree, dice.choice([0, 0.3]))))
        dice.shuffle(chains)
        return chains

    def _longer(self, node: Node, names: list[str], count: int) -> Node:
        for _ in range(count):
            node = self._with_one_more(node, [self._dice.choice(names)])
        return node

    def _with_one_more(self, node: Node, names: list[str]) -> Node:
        if node.name == "load":
            return self._dice.choice(_singles(node.dtype, names) or _singles(node.dtype, _FUSIBLE))
        open_ones = [at for at, operand in enumerate(node.operands) if operand.name != "top"]
        position = self._dice.choice(open_ones)
        return node.with_operand(position, self._with_one_more(node.operands[position], names))

    def _looped(self, turn: Node) -> Chain:
        dice = self._dice
        start = dice.choice([Node("load", turn.dtype), self._known(turn.dtype, "constant")])
        return Chain(turn, start, dice.choice([2, 3, 3, 5, MOST_TURNS]), dice.random() < 0.85)

    def _known(self, dtype: str, name: str) -> Node:
        dice = self._dice
        small = dice.randint(0 if dtype[0] == "u" else -9, 33)
        return Node(
            name, dtype, (), dice.choice([0, 1, small, *dice.sample(self._edges[dtype], 3)])
        )

    def _mixed(self, node: Node, share: float = 0.5) -> Node:
        """Some loads become constants or arguments, but never all of an operation's."""
        dice = self._dice
        operands = [self._mixed(operand, share) for operand in node.operands]
        for position in dice.sample(range(len(operands)), len(operands)):
            varying = sum(operand.name not in ("constant", "argument") for operand in operands)
            if operands[position].name == "load" and varying > 1 and dice.random() < share:
                name = "constant" if dice.random() < 0.85 else "argument"
                operands[position] = self._known(operands[position].dtype, name)
        return node._replace(operands=tuple(operands))


def numbered(chains: list[Chain]) -> list[Chain]:
    """Gives each load elements of its own, so that the chains of a kernel share nothing."""
    places = itertools.count(0, MOST_TURNS)

    def visit(node: Node) -> Node:
        if node.name == "load":
            return node._replace(value=next(places))
        return node._replace(operands=tuple(map(visit, node.operands)))

    return [
        chain._replace(expression=visit(chain.expression), start=chain.start and visit(chain.start))
        for chain in chains
    ]


def _simpler(node: Node, spare: Node) -> Iterator[Node]:
    if node.operands:
        yield from (operand for operand in node.operands if operand.dtype == node.dtype)
    if node.name not in ("load", "top"):
        yield spare._replace(dtype=node.dtype)
    for position, operand in enumerate(node.operands):
        yield from (node.with_operand(position, other) for other in _simpler(operand, spare))


def simpler(chain: Chain) -> Iterator[Chain]:
    """Each chain that is one step simpler."""
    nodes = [*chain.expression.walk(), *(chain.start.walk() if chain.start else ())]
    last = max((node.value for node in nodes if node.name == "load"), default=0)
    spare = Node("load", chain.expression.dtype, (), last + MOST_TURNS)
    if chain.expression.name == "cast" and not chain.start:
        yield Chain(chain.expression.operands[0])
    yield from (chain._replace(expression=other) for other in _simpler(chain.expression, spare))
    if chain.start:
        yield from (chain._replace(start=other) for other in _simpler(chain.start, spare))
        yield from (chain._replace(turns=turns) for turns in range(1, chain.turns))
        if not chain.turns_are_constant:
            yield chain._replace(turns_are_constant=True)
