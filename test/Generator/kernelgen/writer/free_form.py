"""Kernels of any statements, in which each thread has arrays of its own."""

import dataclasses

from ..dtypes import FLOAT32, INT64, INTEGERS
from .kernel import Kernel
from .records import name_fields
from .statements import LOGS, UNKNOWNS, Statements
from .values import Array, Dice, Scalar, Scope, Shape


def _shape(dice: Dice) -> Shape:
    if dice.chance(0.6):
        return (dice.choice([1, 3, 4, 5, 6, 7, 8, 9, 12, 17, 40, 70]),)
    return tuple(dice.randint(1, 5) for _ in range(dice.choice([2, 2, 2, 3])))


def _logged_block(
    kernel: Kernel, scope: Scope, rows: int | None, count: int, of_arrays: bool = True
) -> list[str]:
    statements, lines = Statements(kernel.dice, of_arrays), []
    last = [line for variable in scope.variables for line in statements.log(variable)]
    body = statements.block(scope, count, 2) + last
    kernel.definitions = statements.functions.definitions
    row = "i" if rows else "0"
    for log, dtype in LOGS.items():
        if any(f"{log}[" in line for line in body):
            shape = rows or 1, max(statements.logged[log], 2)
            if log == "near":
                kernel.arguments.plain(log, dtype, shape, "near")
                kernel.arguments.plain("unknown", FLOAT32, (UNKNOWNS,), "small")
                lines.append(f"row = {row}")
            else:
                kernel.arguments.plain(log.upper(), dtype, shape, "zero")
                lines.append(f"{log} = {log.upper()}[{row}]")
    return lines + body


def free_form(kernel: Kernel) -> list[str]:
    dice, arguments = kernel.dice, kernel.arguments
    # A lone thread owns whole arguments, so the facts of the launch speak of its very arrays.
    rows = dice.randint(2, 5) if kernel.is_large or dice.chance(0.6) else None
    scope = Scope(calls_left=dice.choice([0, 1, 2]), may_fail=dice.chance(0.25))
    scope.add(kernel.any_number(), kernel.count(dice.randint(1, 6)))
    if dice.chance(0.4):
        scope.add(kernel.telling_number())
    if dice.chance(0.5):
        shared = arguments.array("x", dice.choice(dice.dtypes), _shape(dice))
        if dice.chance(0.1):
            arguments.broadcast(shared)
        scope.add(dataclasses.replace(shared, writable=False))

    owned = []
    for names in dice.choice([["a"], ["a", "b"], ["ab"], ["ab"], ["a", "bc"]]):
        dtype, shapes = dice.choice(dice.dtypes), {name: _shape(dice) for name in names}
        arguments.overlapping(dtype, {n.upper() if rows else n: s for n, s in shapes.items()}, rows)
        owned += [Array(name, dtype, shape) for name, shape in shapes.items()]
    scope.add(*owned)
    scope.scalars.insert(0, Scalar("len(a)", INT64, (owned[0].shape[0],) * 2))

    if dice.records:
        count = dice.randint(2, 7)
        dtype = arguments.records("R" if rows else "r", (rows, count) if rows else (count,))
        scope.records.append(Array("r", dtype, (count,)))

    lines, places = [], []
    if rows:
        kernel.launch((rows,), may_be_dense=False)
        places = kernel.places(Array("A", owned[0].dtype, (rows, *owned[0].shape)), [0])
        scope.add(*kernel.grid.builtins(dice), places[0].index)
        lines += [f"{array} = {array.text.upper()}[i]" for array in owned + scope.records]
    for records in scope.records:
        lines += name_fields(dice, scope, records)

    lines += _logged_block(kernel, scope, rows, dice.randint(2, 4))
    return kernel.guarded(places, lines) if rows else lines


def integers(kernel: Kernel) -> list[str]:
    """Arithmetic and its guards on numbers from the ends of their types, with many threads."""
    dice, rows = kernel.dice, 24
    kernel.launch((rows,), may_be_dense=False)
    scope, lines = Scope([kernel.any_number()]), []
    if dice.chance(0.3):
        shared = kernel.arguments.array("x", INT64, (dice.randint(1, 9),))
        scope.add(dataclasses.replace(shared, writable=False))
    for name in "pq":
        dtype = dice.choice([*INTEGERS, INT64, INT64, INT64])
        column = kernel.arguments.array(name.upper(), dtype, (rows,), "edges")
        lines.append(f"{scope.define(name, Scalar(name, dtype))} = {column}[i]")
    places = kernel.places(column, [0])
    scope.scalars[:0] = [*kernel.grid.builtins(dice), places[0].index]
    return kernel.guarded(places, lines + _logged_block(kernel, scope, rows, 4, of_arrays=False))
