"""What the writer knows of the text that it has written."""

import copy
import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from ..dtypes import (
    BFLOAT16,
    BOOL,
    COMPLEXES,
    FLOAT32,
    FLOAT64,
    HALVES,
    INT32,
    INT64,
    INTEGERS,
    part,
)

T = TypeVar("T")

#: With repeats, to make the usual types likelier.
_USUAL_TYPES = [*INTEGERS, BOOL, *[INT32, INT64, FLOAT32, FLOAT64] * 2, FLOAT32]

Shape = tuple[int, ...]


class DeadEnd(Exception):
    """The scope has nothing that suits this choice, so another is made."""


class _Value:
    text: str
    dtype: np.dtype

    def __str__(self) -> str:
        return self.text

    def real(self) -> Self:
        """Itself, or one part of a complex value."""
        if self.dtype.kind != "c":
            return self
        name = "imag" if len(self.text) % 2 else "real"
        return replace(self, text=f"{self}.{name}", dtype=part(self.dtype))

    def stored_as(self, dtype: np.dtype) -> Self:
        """Something that an assignment converts to `dtype`."""
        return self if dtype.kind == "c" else self.real()


@dataclass(frozen=True)
class Scalar(_Value):
    text: str
    dtype: np.dtype
    #: The least and the greatest value, if they are known.
    bounds: tuple[int, int] | None = None
    #: Whether it takes an array's type. It is known only of literals and the kernel's arguments.
    is_weak: bool | None = None

    def to(self, dtype: np.dtype) -> "Scalar":
        value = self.stored_as(dtype)
        return value if dtype == value.dtype else Scalar(f"{spelled(dtype)}({value})", dtype)

    def not_literal(self) -> "Scalar":
        """Arithmetic on literals alone is Python's, whose integers do not wrap."""
        if any(map(str.isalpha, self.text)):
            return self
        return Scalar(f"{spelled(self.dtype)}({self})", self.dtype)


@dataclass(frozen=True)
class Array(_Value):
    text: str
    dtype: np.dtype
    #: None for one axis whose length only the running kernel knows.
    shape: Shape | None
    writable: bool = True

    def to(self, dtype: np.dtype) -> "Array":
        value = self.stored_as(dtype)
        if dtype == value.dtype:
            return value
        return Array(f"{value}.astype({spelled(dtype)})", dtype, self.shape)


@dataclass
class Scope:
    scalars: list[Scalar] = field(default_factory=list)
    arrays: list[Array] = field(default_factory=list)
    records: list[Array] = field(default_factory=list)
    #: Those of the first two lists that may be assigned again.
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
        scope.records, scope.variables = [*self.records], [*self.variables]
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
        # What a kernel has beyond the usual, it has much of.
        self.maths, self.records = self.chance(0.25), self.chance(0.2)
        rare = HALVES * self.chance(0.25) + COMPLEXES * self.chance(0.2)
        self.dtypes = _USUAL_TYPES + rare * 10

    def rounds_products(self, *dtypes: np.dtype) -> bool:
        """Whether a product of these is likely to be inexact, and so has no one result."""
        return self.rough or BFLOAT16 in dtypes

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
    return {BOOL: "np.bool_", BFLOAT16: "bfloat16"}.get(dtype) or f"np.{dtype.name}"


def constant(value: float, dtype: np.dtype) -> str:
    return f"{spelled(dtype)}({value})"


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def plus(text: object, amount: int) -> str:
    return f"{text} {'+' if amount > 0 else '-'} {abs(amount)}" if amount else str(text)
