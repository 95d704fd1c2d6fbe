"""Prints the types that numba-cuda infers for operations on scalars. It needs no GPU.

    python tools/dev-support/numba_cuda_types.py > test/EndToEnd/numba_cuda_types.txt

Run it with a Python that has numba-cuda, and not under `python -m kjit`.
"""

import cmath
import importlib
import importlib.metadata
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

types = importlib.import_module("numba.cuda.types")
# Importing it gives bfloat16 its operators.
importlib.import_module("numba.cuda.bf16")
target = importlib.import_module("numba.cuda.descriptor").cuda_target
target.target_context.refresh()
context = target.typing_context
context.refresh()

NUMBERS = {"b1": types.boolean} | {
    code: getattr(types, name)
    for code, name in {
        **{
            f"{kind[0]}{size}": f"{kind}{size * 8}"
            for kind in ("uint", "int")
            for size in (1, 2, 4, 8)
        },
        **{"f2": "float16", "bf": "bfloat16", "f4": "float32", "f8": "float64"},
        **{"c8": "complex64", "c16": "complex128"},
    }.items()
}
TIMES = {
    f"{code}{unit}": time(unit)
    for code, time in (("m", types.NPTimedelta), ("M", types.NPDatetime))
    for unit in "MDs"
}
TYPES = NUMBERS | TIMES
CODES = {kind: code for code, kind in TYPES.items()}

OPERATORS = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift eq lt"
UNARY = {
    "operator": "neg pos invert not_",
    "builtins": "abs bool complex float int round",
    "math": "ceil degrees erf exp exp2 fabs floor frexp isnan log log1p modf"
    " sin sqrt tan tanh trunc",
    "cmath": "exp isnan sqrt",
    "np": "conjugate degrees invert isnan logical_not sin",
}
BINARY = {
    "operator": OPERATORS,
    "builtins": "complex divmod max round",
    "math": "atan2 copysign fmod hypot ldexp nextafter pow remainder",
    "cmath": "log",
    "np": "arctan2 bitwise_and divide maximum",
}
MODULES = {"builtins": importlib.import_module("builtins"), "np": np}
MODULES |= {module.__name__: module for module in (cmath, math, operator)}


def spell(kind: Any) -> str:
    if isinstance(kind, types.BaseTuple):
        return ",".join(map(spell, kind))
    return CODES.get(kind, "-")


def fails_to_lower(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bool:
    """numba-cuda types these, but then cannot compile them."""
    if isinstance(function, np.ufunc):
        return any(kind == types.float16 or kind in TIMES.values() for kind in arguments)
    if function is max:
        return any(isinstance(kind, types.Complex) for kind in arguments)
    return function is operator.floordiv and arguments[1] in TIMES.values()


def result_of(function: Callable[..., Any], *arguments: Any) -> str:
    if fails_to_lower(function, arguments):
        return "-"
    try:
        callee = context.resolve_value_type(function)
        return spell(context.resolve_function_type(callee, arguments, {}).return_type)
    except Exception:  # A refusal has many classes.
        return "-"


def print_row(label: str, cells: list[str]) -> None:
    if set(cells) != {"-"}:
        print(f"{label:24}", *(f"{cell:3}" for cell in cells[:-1]), cells[-1])


def main() -> None:
    warnings.simplefilter("ignore")
    print(f"# The types that numba-cuda {importlib.metadata.version('numba-cuda')} infers.")
    print("# A row is a function and any first argument; a column is the last. '-' is a refusal.")
    print("# Written by tools/dev-support/numba_cuda_types.py.")
    print_row("#", list(TYPES))
    for arity, functions in ((1, UNARY), (2, BINARY)):
        for module, names in functions.items():
            for name in names.split():
                function = getattr(MODULES[module], name)
                label = f"{module}.{name}".removeprefix("builtins.")
                for first in [[]] if arity == 1 else [[code] for code in TYPES]:
                    given = [TYPES[code] for code in first]
                    cells = [result_of(function, *given, last) for last in TYPES.values()]
                    print_row(":".join([label, *first]), cells)


if __name__ == "__main__":
    main()
