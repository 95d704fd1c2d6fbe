"""What the writer knows of the text that it has written."""

import copy
import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

BOOL, INT32, INT64, UINT64, FLOAT32, FLOAT64 = map(np.dtype, ["?", "i4", "i8", "u8", "f4", "f8"])
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
#: With repeats, to make the usual types likelier.
DTYPES = [*INTEGERS, BOOL, *[INT32, INT64, FLOAT32, FLOAT64] * 2, FLOAT32]

Shape = tuple[int, ...]


class DeadEnd(Exception):
    """The scope has nothing that suits this choice, so another is made."""


@dataclass(frozen=True)
class Scalar:
    text: str
    dtype: np.dtype
    #: The least and the greatest value, if they are known.
    bounds: tuple[int, int] | None = None

    def __str__(self) -> str:
        return self.text

    def to(self, dtype: np.dtype) -> "Scalar":
        return self if dtype == self.dtype else Scalar(f"{spelled(dtype)}({self})", dtype)


@dataclass(frozen=True)
class Array:
    text: str
    dtype: np.dtype
    #: None for one axis whose length only the running kernel knows.
    shape: Shape | None
    writable: bool = True

    def __str__(self) -> str:
        return self.text

    def to(self, dtype: np.dtype) -> "Array":
        if dtype == self.dtype:
            return self
        return Array(f"{self}.astype({spelled(dtype)})", dtype, self.shape)


@dataclass
class Scope:
    scalars: list[Scalar] = field(default_factory=list)
    arrays: list[Array] = field(default_factory=list)
    #: Those of the two lists that may be assigned again.
    variables: list[Scalar | Array] = field(default_factory=list)
    #: Writes what follows `return`.
    result: Callable[["Scope"], str] = lambda scope: ""
    in_loop: bool = False
    calls_left: int = 0
    may_fail: bool = False
    #: Whether the kernel's own outputs can be named here.
    in_kernel: bool = True

    def inner(self, *values: Scalar | Array, **changes: Any) -> "Scope":
        scope = copy.copy(self)
        scope.scalars, scope.arrays = [*self.scalars], [*self.arrays]
        scope.variables = [*self.variables]
        vars(scope).update(changes)
        scope.add(*values)
        return scope

    def define(self, name: str, value: Scalar | Array) -> Scalar | Array:
        is_scalar = isinstance(value, Scalar)
        variable = Scalar(name, value.dtype) if is_scalar else replace(value, text=name)
        self.add(variable)
        self.variables.append(variable)
        return variable

    def add(self, *values: Scalar | Array) -> None:
        for value in values:
            (self.scalars if isinstance(value, Scalar) else self.arrays).append(value)


class Dice(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._numbers = itertools.count()
        #: The floats are inexact, so most products are by powers of two.
        self.rough = False
        self._tastes: dict[str, float] = {}

    def _taste(self, choice: Callable[..., Any]) -> float:
        """A kernel that has much of a few things finds what an even mixture does not."""
        return self._tastes.setdefault(choice.__qualname__, self.choice([0.2, 1, 1, 3]))

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, items: Sequence[T]) -> T:
        """Favours the last items, which are the newest."""
        if not items:
            raise DeadEnd
        return items[int(len(items) * self.random() ** 0.7)]

    def first_of(self, choices: dict[Callable[..., T], float], *args: Any) -> T:
        """Calls one of the weighted choices, and others for as long as they are dead ends."""
        choices = {
            choice: weight * self._taste(choice) for choice, weight in choices.items() if weight
        }
        while choices:
            [choice] = self.choices([*choices], [*choices.values()])
            try:
                return choice(*args)
            except DeadEnd:
                del choices[choice]
        raise DeadEnd


def spelled(dtype: np.dtype) -> str:
    return "np.bool_" if dtype == BOOL else f"np.{dtype.name}"


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def plus(text: object, amount: int) -> str:
    return f"{text} {'+' if amount > 0 else '-'} {abs(amount)}" if amount else str(text)
