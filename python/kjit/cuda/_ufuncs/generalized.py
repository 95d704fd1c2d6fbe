"""What `guvectorize` returns."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from kjit import types
from kjit._frontend import signatures
from kjit._runtime.layout import Ints, broadcast_shapes
from kjit.cuda.dispatcher import CUDADispatcher
from kjit.cuda.np.numpy_support import as_dtype

from . import operands
from .choice import choose
from .loop import Loop
from .operands import DType, Operand
from .plans import Planned

#: The names of the axes that the function sees of one operand. A name may be a number.
Core = tuple[str, ...]

_CORE = r"\((?:\w+,)*\w*\)"
_CORES = rf"(?:{_CORE},)*(?:{_CORE})?"


def _parse(layout: str) -> tuple[list[Core], list[Core]]:
    sides = re.fullmatch(rf"({_CORES})(?:->({_CORES}))?", "".join(layout.split()))
    if not sides or not sides[1]:
        raise ValueError(f"{layout!r} is not a layout such as '(m,n),(n)->(m)'")
    inputs, outputs = (
        [tuple(re.findall(r"\w+", core)) for core in re.findall(_CORE, side)]
        for side in sides.groups("")
    )
    return inputs, outputs


def _positional(count: int) -> str:
    return f"{count} positional argument{'' if count == 1 else 's'}"


class CUDAGeneralizedUFunc(Planned):
    """Applies a function of small arrays along the leading axes of arrays, which broadcast."""

    __name__: str

    def __init__(self, function: CUDADispatcher, declared: Sequence[Any], layout: str) -> None:
        functools.update_wrapper(self, function.py_func, updated=())
        del vars(self)["__wrapped__"]  # It would not pickle.
        self.signature = layout
        inputs, outputs = _parse(layout)
        self.nin, self.nout = len(inputs), len(outputs)
        self._cores = inputs + outputs
        if not declared:
            raise TypeError("guvectorize needs the types: guvectorize([SIGNATURE, ...], LAYOUT)")
        self._loops = [self._make_loop(function, signature) for signature in declared]

    def __repr__(self) -> str:
        return f"<CUDA gufunc '{self.__name__}' {self.signature}>"

    def _make_loop(self, function: CUDADispatcher, signature: Any) -> Loop:
        parameters, result = signatures.normalize(signature)
        if result not in (None, types.void):
            raise TypeError(
                f"guvectorized functions cannot return values, but {signature} specifies {result} "
                "return type; store the result in the last parameter"
            )
        if len(parameters) != len(self._cores):
            raise TypeError(f"{signature} needs one type for each part of {self.signature!r}")
        ranks = tuple(kind.ndim if isinstance(kind, types.Array) else None for kind in parameters)
        for number, (rank, core) in enumerate(zip(ranks, self._cores, strict=True)):
            allowed = [len(core)] if core else [0, 1, None] if number < self.nin else [0, 1]
            if rank not in allowed:
                raise TypeError(
                    f"parameter {number + 1} of '{self.__name__}' is {parameters[number]}, but "
                    f"{self.signature!r} needs a {len(core) or 1}-D array there"
                )
        items = [kind.dtype if isinstance(kind, types.Array) else kind for kind in parameters]
        loop = Loop(function, tuple(map(as_dtype, items)), ranks, self.nin, returns=False)
        loop.check()
        return loop

    def _outputs(self, args: tuple[Any, ...], out: Any) -> list[Operand | None]:
        if out is not None and len(args) > self.nin:
            raise ValueError("cannot specify argument 'out' as both positional and keyword")
        if len(args) not in (self.nin, self.nin + self.nout):
            raise TypeError(
                f"This gufunc accepts {_positional(self.nin)}, or "
                f"{_positional(self.nin + self.nout)} with its outputs. "
                f"Got {_positional(len(args))}."
            )
        given = args[self.nin :] or (None,) * self.nout
        if out is not None:
            given = out if isinstance(out, tuple) else (out,)
        if len(given) != self.nout:
            raise ValueError(f"'out' must be a tuple of {self.nout} arrays, one for each output")
        return list(map(operands.read_output, given))

    def _measure(self, arrays: list[Operand | None]) -> tuple[Ints, list[Ints]]:
        """The shape of the loop, and those of the outputs."""
        extents = {name: int(name) for core in self._cores for name in core if name.isdecimal()}
        outer = []
        for number, (array, core) in enumerate(zip(arrays, self._cores, strict=True), 1):
            if array is None:
                continue
            split = array.ndim - len(core)
            if split < 0 or any(
                extents.setdefault(name, extent) != extent
                for name, extent in zip(core, array.shape[split:], strict=True)
            ):
                needed = ", ".join(str(extents.get(name, name)) for name in core)
                raise ValueError(
                    f"argument {number} of '{self.__name__}' has the shape {array.shape}, but "
                    f"{self.signature!r} needs one that ends in ({needed})"
                )
            outer.append(array.shape[:split])

        shape = broadcast_shapes(outer)
        # As in numba-cuda, an array of one may stand for a number where the outputs say so.
        if shape == (1,) and set(outer[self.nin :]) == {()}:
            shape = ()
        cores = self._cores[self.nin :]
        if unknown := [name for core in cores for name in core if name not in extents]:
            raise ValueError(f"no input gives the extent '{unknown[0]}'; pass the outputs too")
        return shape, [shape + tuple(extents[name] for name in core) for core in cores]

    def _number_types(self) -> Iterable[DType]:
        return (dtype for loop in self._loops for dtype in loop.dtypes[: self.nin])

    def __call__(self, *args: Any, out: Any = None, stream: Any = 0) -> Any:
        """Each result is its `out`, or else a device array if any argument is one."""
        if (result := self._plans.repeat(args, out, stream)) is not NotImplemented:
            return result
        outputs = self._outputs(args, out)
        inputs = list(map(operands.read_input, args[: self.nin]))
        shape, output_shapes = self._measure(inputs + outputs)
        loops = [loop.dtypes for loop in self._loops]
        loop = self._loops[choose(self.__name__, loops, inputs, checks_arrays=True)]
        cores = list(map(len, self._cores))
        results = loop.run(shape, cores, inputs, outputs, output_shapes, stream, self._plans)
        return results[0] if self.nout == 1 else tuple(results) or None
