"""Kernels of any statements, in which each thread has arrays of its own."""

from .kernel import Kernel
from .statements import Statements
from .values import DTYPES, FLOAT64, INT64, Array, Dice, Scalar, Scope, Shape


def _shape(dice: Dice) -> Shape:
    if dice.chance(0.6):
        return (dice.choice([1, 3, 4, 5, 6, 7, 8, 9, 12, 17, 40]),)
    return tuple(dice.randint(1, 5) for _ in range(dice.choice([2, 2, 2, 3])))


def free_form(kernel: Kernel) -> list[str]:
    dice, arguments = kernel.dice, kernel.arguments
    # A lone thread owns whole arguments, so the facts of the launch speak of its very arrays.
    rows = dice.randint(2, 5) if kernel.is_large or dice.chance(0.6) else None
    scope = Scope(calls_left=dice.choice([0, 1, 2]), may_fail=dice.chance(0.25))
    scope.add(kernel.any_number(), kernel.count(dice.randint(1, 6)))
    if dice.chance(0.5):
        shared = arguments.array("x", dice.choice(DTYPES), _shape(dice))
        scope.add(Array("x", shared.dtype, shared.shape, writable=False))

    owned = []
    for names in dice.choice([["a"], ["a", "b"], ["ab"], ["ab"], ["a", "bc"]]):
        dtype, shapes = dice.choice(DTYPES), {name: _shape(dice) for name in names}
        arguments.overlapping(dtype, {n.upper() if rows else n: s for n, s in shapes.items()}, rows)
        owned += [Array(name, dtype, shape) for name, shape in shapes.items()]
    scope.add(*owned)
    scope.scalars.insert(0, Scalar("len(a)", INT64, (owned[0].shape[0],) * 2))

    lines, places = [], []
    if rows:
        kernel.launch((rows,), may_be_dense=False)
        places = kernel.places(Array("A", owned[0].dtype, (rows, *owned[0].shape)), [0])
        scope.add(*kernel.grid.builtins(dice), places[0].index)
        lines += [f"{array} = {array.text.upper()}[i]" for array in owned]

    statements = Statements(dice)
    body = statements.block(scope, dice.randint(2, 4), 2)
    kernel.definitions = statements.definitions
    for log, dtype in ("integers", INT64), ("reals", FLOAT64):
        if any(f"{log}[" in line for line in body):
            arguments.plain(log.upper(), dtype, (rows or 1, max(statements.logged[log], 2)))
            lines.append(f"{log} = {log.upper()}[{'i' if rows else 0}]")
    return kernel.guarded(places, lines + body) if rows else lines + body
