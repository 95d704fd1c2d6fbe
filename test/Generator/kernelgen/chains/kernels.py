"""Writes many chains as one kernel, and compares what it computes with NumPy."""

import functools
from typing import Any, NamedTuple

import numpy as np

from kjit import cuda

from . import operations, shapes
from .operations import OPERATIONS, TYPES
from .shapes import Chain, Node

THREADS = 4096
CHAINS_IN_A_KERNEL = 64
#: Thread `i` reads element `i + place`. A chain has fewer than 16 loads.
_ELEMENTS = THREADS + CHAINS_IN_A_KERNEL * 16 * shapes.MOST_TURNS
_LEVELS = {"-O0": False, "-O3": True}


@functools.cache
def _data(dtype: str, seed: int) -> np.ndarray:
    return operations.operands(dtype, _ELEMENTS, np.random.default_rng([seed, TYPES.index(dtype)]))


@functools.cache
def _device_data(dtype: str, seed: int) -> Any:
    return cuda.to_device(_data(dtype, seed))


class Kernel:
    """Chains that give one type."""

    def __init__(self, chains: list[Chain]) -> None:
        self.read: set[str] = set()
        self.numbers: dict[str, np.generic] = {}
        body = [line for at, chain in enumerate(chains) for line in self._lines(at, chain)]
        self.arrays = sorted(self.read)
        parameters = ", ".join(["out", *(f"all_{dtype}" for dtype in self.arrays), *self.numbers])
        head = ["i = cuda.grid(1)", "y = out[i:]"]
        head += [f"x_{dtype} = all_{dtype}[i:]" for dtype in self.arrays]
        self.text = "\n    ".join([f"def kernel({parameters}):", *head, *body])

    def _lines(self, number: int, chain: Chain) -> list[str]:
        result = f"y[{number * THREADS}]"
        if not chain.start:
            return [f"{result} = {self._text(chain.expression, '')}"]
        turns = chain.turns if chain.turns_are_constant else self._argument(np.int32(chain.turns))
        return [
            f"top = {self._text(chain.start, '')}",
            f"for k in range({turns}):",
            f"    top = {self._text(chain.expression, ' + k')}",
            f"{result} = top",
        ]

    def _argument(self, value: np.generic) -> str:
        name = f"a{len(self.numbers)}"
        self.numbers[name] = value
        return name

    def _text(self, node: Node, turn: str) -> str:
        operands = [self._text(operand, turn) for operand in node.operands]
        match node.name:
            case "top":
                return "top"
            case "load":
                self.read.add(node.dtype)
                return f"x_{node.dtype}[{node.value}{turn}]"
            case "argument":
                return self._argument(np.dtype(node.dtype).type(node.value))
            case "constant":
                literal = repr(node.value).replace("inf", "np.inf").replace("nan", "np.nan")
                return f"np.{node.dtype}({literal})"
            case "cast":
                return f"np.{node.dtype}({operands[0]})"
        mask = 8 * np.dtype(node.dtype).itemsize - 1
        return OPERATIONS[node.name].text.format(*operands, T=f"np.{node.dtype}", mask=mask)


def _value(node: Node, seed: int, turn: int = 0, top: Any = None) -> np.ndarray:
    def values(nodes: tuple[Node, ...]) -> list[np.ndarray]:
        return [_value(operand, seed, turn, top) for operand in nodes]

    match node.name:
        case "top":
            return top
        case "load":
            return _data(node.dtype, seed)[node.value + turn :][:THREADS]
        case "constant" | "argument":
            return np.full(THREADS, node.value, node.dtype)
        case "cast":
            return operations.cast(*values(node.operands), node.dtype)
        case "add" | "subtract" if node.dtype not in operations.INTEGERS:
            # A sum fuses with the first product among its operands.
            (left, right), sign = node.operands, np.positive if node.name == "add" else np.negative
            if left.name == "multiply":
                a, b, c = values((*left.operands, right))
                return operations.fused(a, b, sign(c))
            if right.name == "multiply":
                a, b, c = values((*right.operands, left))
                return operations.fused(sign(a), b, c)
    return OPERATIONS[node.name].compute(*values(node.operands)).astype(node.dtype, copy=False)


def _wanted(chain: Chain, seed: int) -> np.ndarray:
    with np.errstate(all="ignore"):
        top = _value(chain.start or chain.expression, seed)
        for turn in range(chain.turns):
            top = _value(chain.expression, seed, turn, top)
    return top


class Failure(NamedTuple):
    chain: Chain
    levels: tuple[str, ...]
    #: One thread's inputs and results.
    example: str


def _example(chain: Chain, seed: int, thread: int, results: dict[str, np.ndarray]) -> str:
    counted = [(chain.start, 1)] * bool(chain.start)
    counted += [(node, max(chain.turns, 1)) for node in chain.expression.walk()]
    inputs = [
        f"x_{node.dtype}[{node.value}:] = "
        f"{_data(node.dtype, seed)[thread + node.value :][:count].tolist()}"
        for node, count in counted
        if node.name == "load"
    ]
    inputs += [f"{name} = {value!r}" for name, value in Kernel([chain]).numbers.items()]
    outputs = ", ".join(f"{name} {values[thread].item()}" for name, values in results.items())
    return f"with {', '.join(inputs)}\n{outputs}"


def _differs(got: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    bits = f"u{got.itemsize}"
    differs = got.view(bits) != wanted.view(bits)
    if got.dtype.kind == "f":
        differs &= ~(np.isnan(got) & np.isnan(wanted))
    return differs


def _results(kernel: Kernel, optimised: bool, like: np.ndarray, seed: int) -> np.ndarray:
    options = {"opt": optimised, "promotion": "numpy"}
    compiled = cuda.jit_source(kernel.text, namespace={"np": np}, **options)
    # Every bit is wrong until the kernel stores it.
    out = cuda.to_device((~like.ravel().view(np.uint8)).view(like.dtype))
    arrays = [_device_data(dtype, seed) for dtype in kernel.arrays]
    compiled[THREADS // 128, 128](out, *arrays, *kernel.numbers.values())
    return out.copy_to_host().reshape(like.shape)


def failures(chains: list[Chain], seed: int) -> list[Failure]:
    kernel, wanted = Kernel(chains), np.stack([_wanted(chain, seed) for chain in chains])
    got = {level: _results(kernel, optimised, wanted, seed) for level, optimised in _LEVELS.items()}
    wrong = {level: _differs(values, wanted) for level, values in got.items()}
    anywhere = np.logical_or(*wrong.values())
    found = []
    for row in np.flatnonzero(anywhere.any(axis=1)):
        threads = np.flatnonzero(anywhere[row])
        results = {f"{level} gave": values[row] for level, values in got.items()}
        example = _example(chains[row], seed, threads[0], results | {"NumPy gave": wanted[row]})
        levels = tuple(level for level in got if wrong[level][row].any())
        example += f"; {len(threads)} of {THREADS} threads differ"
        found.append(Failure(chains[row], levels, example))
    return found


def cut_down(failure: Failure, seed: int) -> Failure | None:
    """The simplest chain within it that fails in a kernel of its own, if it does so itself."""
    smallest, candidates = None, [failure.chain]
    while found := next((each for chain in candidates for each in failures([chain], seed)), None):
        smallest, candidates = found, shapes.simpler(found.chain)
    return smallest
