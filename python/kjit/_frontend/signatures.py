"""Signatures as users give them: text, kjit's type objects, or Numba's."""

from __future__ import annotations

import collections
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from kjit import errors, types
from kjit.types import _compound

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


#: The classes beside the tuples and arrays whose instances hold more than a name.
_COMPOUNDS = (
    *("CharSeq", "CPointer", "EnumMember", "IntEnumMember", "NestedArray", "RawPointer"),
    *("Record", "UnicodeCharSeq", "VectorType"),
)


def is_compound(kind: Any) -> bool:
    return type(kind).__name__ in _COMPOUNDS or hasattr(kind, "types")


def _rebuild(kind: Any, family: Any, convert: Callable[[Any], Any]) -> Any:
    """A compound type in the other family, whose classes take the same arguments."""
    name = type(kind).__name__
    if hasattr(kind, "types"):
        items = [convert(item) for item in kind.types]
        return family.BaseTuple.from_types(items, getattr(kind, "instance_class", None))
    match name:
        case "RawPointer":
            return family.voidptr
        case "VectorType":
            return types._VECTORS[kind.name]
        case "CPointer":
            return family.CPointer(convert(kind.dtype))
        case "NestedArray":
            return family.NestedArray(convert(kind.dtype), kind.shape)
        case "EnumMember" | "IntEnumMember":
            return getattr(family, name)(kind.instance_class, convert(kind.dtype))
        case "Record":
            fields = [
                (key, {"type": convert(field.type), "offset": field.offset})
                for key, field in kind.fields.items()
            ]
            return family.Record(fields, kind.size, kind.aligned)
    return getattr(family, name)(kind.count)


def from_numba(kind: Any) -> types.Type:
    """kjit's object for one of either family."""
    if not is_type(kind):
        raise TypeError(f"a signature holds types such as float32[::1], not {kind!r}")
    if is_compound(kind):
        rebuilt: types.Type = _rebuild(kind, types, from_numba)
        return rebuilt
    if hasattr(kind, "ndim"):
        layout = "C" if kind.ndim == 0 or (kind.ndim, kind.layout) == (1, "F") else kind.layout
        return types.Array(from_numba(kind.dtype), kind.ndim, layout)
    known: object = getattr(types, kind.name, types._SCALARS.get(kind.name.removesuffix("[]")))
    if not isinstance(known, types.Type):
        raise errors.compile_error(
            errors.UnsupportedError,
            f"kernels cannot take {kind}; they take bool, integers, floats, complex numbers, "
            "times, records, arrays of those, tuples, enums and pointers",
        )
    return known


def to_numba(kind: types.Type) -> Any:
    numba = real_numba().types
    if is_compound(kind):
        return _rebuild(kind, numba, to_numba)
    if isinstance(kind, types.Array):
        return numba.Array(to_numba(kind.dtype), kind.ndim, kind.layout)
    if isinstance(kind, types.StringLiteral):
        return numba.StringLiteral(kind.literal_value)
    if isinstance(kind, types.NumberClass):
        return numba.NumberClass(to_numba(kind.instance_type))
    if isinstance(kind, types.NPDatetime | types.NPTimedelta):
        return getattr(numba, type(kind).__name__)(kind.unit)
    if kind == types.boolean:
        return numba.boolean
    return getattr(numba, kind.name) if hasattr(numba, kind.name) else numba.Opaque(kind.name)


def _named_tuple_class(label: str, fields: Any) -> type:
    """The class that the compiler's text means, or else a new one."""
    known = _compound._classes.get(label)
    if known and getattr(known, "_fields", None) == fields:
        return known
    return collections.namedtuple(label, fields)


_NAMES = {
    **types._VECTORS,
    "namedtuple": _named_tuple_class,
    "dtype": lambda *args, **options: types.from_dtype(np.dtype(*args, **options)),
}


def from_compiler(text: str) -> types.Type:
    return from_numba(_evaluate(text))


def _evaluate(text: str) -> Any:
    try:
        # Numba evaluates the text too, so that it can say `Array(float32, 2, "C")`.
        return eval(text, {"__builtins__": {}, **_NAMES}, vars(types))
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


def _spell_compound(kind: Any) -> str:
    if isinstance(kind, types.BaseTuple):
        items = "".join(f"{spell_type(item)}, " for item in kind.types)
        if not isinstance(kind, types.BaseNamedTuple):
            return f"Tuple(({items}))"
        label = _compound.label_of(kind.instance_class)
        return f"NamedTuple(({items}), namedtuple({label!r}, {kind.fields!r}))"
    name = type(kind).__name__
    match name:
        case "RawPointer":
            return "voidptr"
        case "VectorType":
            return str(kind.name)
        case "CPointer":
            return f"CPointer({spell_type(kind.dtype)})"
        case "NestedArray":
            return f"NestedArray({spell_type(kind.dtype)}, {kind.shape})"
        case "EnumMember" | "IntEnumMember":
            return f"{name}({_compound.label_of(kind.instance_class)!r}, {spell_type(kind.dtype)})"
        case "Record":
            fields = ", ".join(
                f"({str(key)!r}, {{'type': {spell_type(field.type)}, 'offset': {field.offset}}})"
                for key, field in kind.fields.items()
            )
            return f"Record([{fields}], {kind.size}, {kind.aligned})"
    return f"{name}({kind.count})"


def spell_type(kind: types.Type) -> str:
    if is_compound(kind):
        return _spell_compound(kind)
    if isinstance(kind, types.NPDatetime | types.NPTimedelta):
        return f"{type(kind).__name__}({kind.unit!r})"
    if not isinstance(kind, types.Array):
        return kind.name
    axes = [":"] * kind.ndim or ["()"]
    if kind.ndim and kind.layout != "A":
        axes[-1 if kind.layout == "C" else 0] = "::1"
    return f"{spell_type(kind.dtype)}[{', '.join(axes)}]"


def spell(parameters: tuple[types.Type, ...], result: types.Type | None = None) -> str:
    """The text that the compiler reads. It infers a result that is a tuple."""
    listed = "".join(f"{spell_type(kind)}, " for kind in parameters)
    if result is None or isinstance(result, types.BaseTuple):
        return f"({listed})"
    return f"{spell_type(result)}({listed})"
