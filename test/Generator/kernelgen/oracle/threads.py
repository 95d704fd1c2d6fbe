"""Runs a launch, one thread after another."""

import functools
import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..case import Case, View
from . import arrays, scalars
from .arrays import Array
from .operators import Operators, Turns, rewritten
from .unspecified import Accesses, Unspecified

_MOST_TURNS = 6000
#: Keeps apart the places of different buffers.
_PLACES_PER_BUFFER = 1 << 32


@dataclass
class Outcome:
    buffers: list[np.ndarray]
    #: For each buffer, the index of the elements that the oracle speaks for.
    known: list[Any]
    #: The classes that threads raised. The launch must raise one of them.
    errors: set[type]


def _atomic(name: str, combine: Any, array: Array, index: Any, value: Any) -> Any:
    old = array.values[index]
    array.values[index] = scalars.cast(combine(old, scalars.cast(value, old.dtype)), old.dtype)
    # The order of additions changes a float.
    array.note("write" if old.dtype.kind == "f" else name, index)
    return old


_ATOMICS = {
    name: functools.partial(_atomic, name, combine)
    for name, combine in [
        ("add", functools.partial(scalars.binary, "+")),
        ("xor", functools.partial(scalars.binary, "^")),
        ("max", max),
        ("min", min),
    ]
}


def _dim3(values: Any, missing: int) -> SimpleNamespace:
    x, y, z = map(np.int32, [*values, missing, missing][:3])
    return SimpleNamespace(x=x, y=y, z=z)


class _Cuda:
    """What a kernel knows as `cuda`."""

    atomic = SimpleNamespace(**_ATOMICS)
    local = SimpleNamespace(array=arrays.NUMPY.empty)

    def __init__(self, case: Case, accesses: Accesses) -> None:
        self._accesses, self._tiles = accesses, {}
        self.shared = SimpleNamespace(array=self._shared_array)
        self._block = case.block
        self._sizes = [*map(int, np.multiply(case.grid, case.block)), 1, 1]
        self.position: tuple[int, ...] = ()
        self.gridDim, self.blockDim = _dim3(case.grid, 1), _dim3(case.block, 1)

    @property
    def threadIdx(self) -> SimpleNamespace:
        return _dim3(map(int.__mod__, self.position, self._block), 0)

    @property
    def blockIdx(self) -> SimpleNamespace:
        return _dim3(self.block_of(self.position), 0)

    def grid(self, rank: int) -> Any:
        return self.position[0] if rank == 1 else (*self.position, 0, 0)[:rank]

    def gridsize(self, rank: int) -> Any:
        return self._sizes[0] if rank == 1 else tuple(self._sizes[:rank])

    def block_of(self, position: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(map(int.__floordiv__, position, self._block))

    def _shared_array(self, size: int, dtype: Any) -> Array:
        """A kernel has at most one. Its places are negative."""
        block = self.block_of(self.position)
        if block not in self._tiles:
            places = np.arange(size) - (len(self._tiles) + 1) * _PLACES_PER_BUFFER
            self._tiles[block] = Array(np.zeros(size, dtype), places, self._accesses)
        return self._tiles[block]

    def jit(self, **options: Any) -> Any:
        return lambda function: function


def _arguments(case: Case, buffers: list[np.ndarray], accesses: Accesses) -> list[Any]:
    places = [
        np.arange(len(buffer)) + number * _PLACES_PER_BUFFER
        for number, buffer in enumerate(buffers)
    ]
    return [
        Array(argument.of(buffers[argument.buffer]), argument.of(places[argument.buffer]), accesses)
        if isinstance(argument, View)
        else argument.typed()
        for argument in case.arguments
    ]


def _written(accesses: Accesses, count: int) -> list[np.ndarray]:
    numbers, offsets = np.divmod(
        np.array([*accesses.grid.get("write", ())], np.int64), _PLACES_PER_BUFFER
    )
    return [offsets[numbers == number] for number in range(count)]


def _run_block(cuda: _Cuda, accesses: Accesses, threads: dict[Any, Any], errors: set[type]) -> None:
    """Each thread runs until it waits. At a shuffle it yields a value and the lanes' distance."""
    replies = dict.fromkeys(threads)
    while replies:
        offers = {}
        for position, reply in replies.items():
            cuda.position = position
            try:
                offers[position] = threads[position].send(reply)
            except StopIteration:
                pass
            except (IndexError, OverflowError) as error:
                raise Unspecified("an index or a literal out of range") from error
            except (AssertionError, NotImplementedError, ValueError) as error:
                errors.add(type(error))
            accesses.leave_thread()
        accesses.pass_barrier()
        replies = {at: offer and offers[at[0] ^ offer[1],][0] for at, offer in offers.items()}
    accesses.leave_block()


def run(case: Case) -> Outcome:
    """Raises `Unspecified` for a kernel that has no single right result."""
    accesses, errors = Accesses(), set()
    cuda = _Cuda(case, accesses)
    scope = {
        "_op": Operators(),
        "_turn": Turns(_MOST_TURNS),
        "abs": scalars.absolute,
        "cuda": cuda,
        "max": functools.partial(scalars.extreme, ">"),
        "min": functools.partial(scalars.extreme, "<"),
        "np": arrays.NUMPY,
        "sum": lambda items: functools.reduce(functools.partial(scalars.binary, "+"), items, 0),
    }
    exec(rewritten(case.source), scope)
    buffers = [buffer.contents() for buffer in case.buffers]
    arguments = _arguments(case, buffers, accesses)

    def thread() -> Iterator[Any]:
        yield from scope["kernel"](*arguments) or ()

    axes = [{at for part in parts for at in range(*part)} for parts in case.active]
    positions = sorted(itertools.product(*axes), key=cuda.block_of)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        for _, block in itertools.groupby(positions, cuda.block_of):
            _run_block(cuda, accesses, {position: thread() for position in block}, errors)
    known = _written(accesses, len(buffers)) if case.sampled else [...] * len(buffers)
    return Outcome(buffers, known, errors)
