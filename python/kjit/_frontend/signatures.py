"""Signatures as users give them: text, kjit's type objects, or Numba's."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from kjit import _native, errors, types
from kjit.types._exchange import from_native, to_native, unsupported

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
        raise unsupported(kind)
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


def _parse(text: str) -> Normalized:
    try:
        read = _native.parse_signature(text)
    except errors.NumbaError as error:
        raise TypeError(
            f"{text!r} is not a signature such as 'void(float32, float32[::1])': "
            f"{errors.first_message(error)}"
        ) from None
    result = None if read.result is None else from_native(read.result)
    return tuple(map(from_native, read.parameters)), result


def normalize(given: Any) -> Normalized:
    if isinstance(given, str):
        return _parse(given)
    if isinstance(given, tuple | list):
        return tuple(map(from_numba, given)), None
    if not is_signature(given):
        raise TypeError(f"{given!r} is not a signature such as 'void(float32, float32[::1])'")
    result = given.return_type
    return tuple(map(from_numba, given.args)), None if result is None else from_numba(result)


def for_compiler(signature: Normalized) -> _native.DeclaredSignature:
    parameters, result = signature
    return _native.DeclaredSignature(
        list(map(to_native, parameters)), None if result is None else to_native(result)
    )
