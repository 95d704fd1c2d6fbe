"""Signatures as users give them: text, kjit's type objects, or Numba's."""

from __future__ import annotations

import sys
from typing import Any

from kjit import errors, types

#: The parameters' types, and the result's if it is given.
Normalized = tuple[tuple[types.Type, ...], types.Type | None]


def real_numba() -> Any:
    """Numba, if the program has loaded it."""
    return sys.modules["numba"] if "numba.core.dispatcher" in sys.modules else None


def is_type(value: object) -> bool:
    numba = real_numba()
    return isinstance(value, types.Type) or bool(numba and isinstance(value, numba.types.Type))


def is_signature(value: object) -> bool:
    return isinstance(value, str | tuple) or all(hasattr(value, a) for a in ("args", "return_type"))


def from_numba(kind: Any) -> types.Type:
    """kjit's object for one of either family."""
    if not is_type(kind):
        raise TypeError(f"a signature holds types such as float32[::1], not {kind!r}")
    if hasattr(kind, "ndim"):
        layout = "C" if kind.ndim == 0 or (kind.ndim, kind.layout) == (1, "F") else kind.layout
        return types.Array(from_numba(kind.dtype), kind.ndim, layout)
    if hasattr(kind, "types"):
        return types.BaseTuple.from_types(map(from_numba, kind.types))
    known: object = getattr(types, kind.name, types._SCALARS.get(kind.name.removesuffix("[]")))
    if not isinstance(known, types.Type):
        raise errors.compile_error(
            errors.UnsupportedError,
            f"kernels cannot take {kind}; they take bool, integers, floats, complex numbers, "
            "times and arrays of those",
        )
    return known


def to_numba(kind: types.Type) -> Any:
    numba = real_numba().types
    if isinstance(kind, types.Array):
        return numba.Array(to_numba(kind.dtype), kind.ndim, kind.layout)
    if isinstance(kind, types.BaseTuple):
        return numba.BaseTuple.from_types([to_numba(item) for item in kind.types])
    if isinstance(kind, types.StringLiteral):
        return numba.StringLiteral(kind.literal_value)
    if isinstance(kind, types.NumberClass):
        return numba.NumberClass(to_numba(kind.instance_type))
    if isinstance(kind, types.NPDatetime | types.NPTimedelta):
        return getattr(numba, type(kind).__name__)(kind.unit)
    if kind == types.boolean:
        return numba.boolean
    return getattr(numba, kind.name) if hasattr(numba, kind.name) else numba.Opaque(kind.name)


def _evaluate(text: str) -> Any:
    try:
        # Numba evaluates the text too, so that it can say `Array(float32, 2, "C")`.
        return eval(text, {"__builtins__": {}}, vars(types))
    except (KeyError, NameError, SyntaxError, TypeError) as error:
        raise TypeError(
            f"{text!r} is not a signature such as 'void(float32, float32[::1])': {error}"
        ) from None


def normalize(signature: Any) -> Normalized:
    given = _evaluate(signature) if isinstance(signature, str) else signature
    if isinstance(signature, str) and is_type(given):
        given = (given,)
    if isinstance(given, tuple | list):
        return tuple(map(from_numba, given)), None
    if isinstance(given, str) or not is_signature(given):
        raise TypeError(f"{signature!r} is not a signature such as 'void(float32, float32[::1])'")
    result = given.return_type
    return tuple(map(from_numba, given.args)), None if result is None else from_numba(result)


def _spell_type(kind: types.Type) -> str:
    if isinstance(kind, types.BaseTuple):
        raise errors.compile_error(
            errors.UnsupportedError, f"kernels cannot take the tuple {kind}; pass its items"
        )
    if isinstance(kind, types.NPDatetime | types.NPTimedelta):
        return f"{type(kind).__name__}({kind.unit!r})"
    if not isinstance(kind, types.Array):
        return kind.name
    axes = [":"] * kind.ndim or ["()"]
    if kind.ndim and kind.layout != "A":
        axes[-1 if kind.layout == "C" else 0] = "::1"
    return f"{_spell_type(kind.dtype)}[{', '.join(axes)}]"


def spell(parameters: tuple[types.Type, ...], result: types.Type | None = None) -> str:
    """The text that the compiler reads. It infers a result that is a tuple."""
    listed = "".join(f"{_spell_type(kind)}, " for kind in parameters)
    if result is None or isinstance(result, types.BaseTuple):
        return f"({listed})"
    return f"{_spell_type(result)}({listed})"
