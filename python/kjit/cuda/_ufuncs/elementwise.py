"""What `vectorize` returns."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from kjit import types
from kjit._frontend import signatures
from kjit._runtime import layout
from kjit.cuda.arrays import to_device
from kjit.cuda.dispatcher import CUDADispatcher
from kjit.cuda.kernels.reduction import Reduce, ReduceInOrder
from kjit.cuda.np.numpy_support import as_dtype

from . import operands
from .choice import MET_TYPES, choose, own_types
from .loop import Loop
from .operands import DType, Operand
from .plans import Planned
from .reordering import is_reorderable


class CUDAUFuncDispatcher(Planned):
    """Applies a function of numbers to each element of arrays, which broadcast."""

    __name__: str
    nout = 1

    def __init__(self, function: CUDADispatcher, declared: Sequence[Any], identity: Any) -> None:
        functools.update_wrapper(self, function.py_func, updated=())
        del vars(self)["__wrapped__"]  # It would not pickle.
        self.identity = identity
        self._function = function
        self._is_dynamic = not declared
        self._loops = [self._make_loop(*signatures.normalize(each)) for each in declared]
        counts = {loop.inputs for loop in self._loops} or {function.py_func.__code__.co_argcount}
        if len(counts) > 1:
            raise TypeError(
                f"the signatures of '{self.__name__}' differ in their arguments' number"
            )
        self.nin = counts.pop()

    def __repr__(self) -> str:
        return f"<CUDA ufunc '{self.__name__}'>"

    def _make_loop(self, parameters: tuple[types.Type, ...], result: types.Type | None) -> Loop:
        if result is None:
            result = self._function.compile(parameters).signature.return_type
        for kind in (*parameters, result):
            if isinstance(kind, types.Array | types.BaseTuple | types.NoneType):
                raise TypeError(
                    f"vectorize needs a function from numbers to a number, but '{self.__name__}' "
                    f"takes or gives {kind}; use guvectorize"
                )
        dtypes = tuple(map(as_dtype, (*parameters, result)))
        loop = Loop(self._function, dtypes, (None,) * len(dtypes), len(parameters), returns=True)
        loop.check()
        return loop

    def _loop_for(self, inputs: Sequence[Operand]) -> Loop:
        if not self._is_dynamic:
            loops = [loop.dtypes for loop in self._loops]
            return self._loops[choose(self.__name__, loops, inputs, checks_arrays=False)]
        dtypes = own_types(inputs)
        loop = next((loop for loop in self._loops if loop.dtypes[:-1] == dtypes), None)
        if loop is None:
            loop = self._make_loop(tuple(map(types.from_dtype, dtypes)), None)
            self._loops.append(loop)
        return loop

    def _number_types(self) -> Iterable[DType]:
        declared = (dtype for loop in self._loops for dtype in loop.dtypes[:-1])
        return MET_TYPES if self._is_dynamic else declared

    def __call__(self, *args: Any, out: Any = None, stream: Any = 0) -> Any:
        """The result is `out`, or else a device array if any argument is one."""
        if (result := self._plans.repeat(args, out, stream)) is not NotImplemented:
            return result
        if len(args) == self.nin + 1 and out is None:
            args, out = args[:-1], args[-1]
        if len(args) != self.nin:
            raise TypeError(f"'{self.__name__}' takes {self.nin} inputs, not {len(args)}")
        inputs = list(map(operands.read_input, args))
        output = operands.read_output(out[0] if isinstance(out, tuple) and len(out) == 1 else out)
        shapes = [each.shape for each in inputs]
        # As in numba-cuda, numbers alone give an array of one.
        shape = layout.broadcast_shapes(shapes if output is None else [*shapes, output.shape])
        if output is None and all(np.isscalar(each) for each in args):
            shape = (1,)
        cores = (0,) * (self.nin + 1)
        loop = self._loop_for(inputs)
        return loop.run(shape, cores, inputs, [output], [shape], stream, self._plans)[0]

    @functools.cached_property
    def _in_any_order(self) -> Reduce:
        return Reduce(self._function)

    @functools.cached_property
    def _from_the_left(self) -> Reduce:
        return ReduceInOrder(self._function)

    def reduce(self, arg: Any, stream: Any = 0) -> Any:
        """Combines the elements of an array with one axis into a number."""
        array = operands.read_input(arg)
        if self.nin != 2 or array.ndim != 1:
            raise TypeError("reduce needs a ufunc of two inputs, and an array with one axis")
        dtype, *others = self._loop_for([array, array]).dtypes
        # The sum of two int32 is inferred to be an int64, and then all are combined as those.
        if self._is_dynamic and others[-1] != dtype:
            dtype, *others = self._loop_for([np.empty(0, others[-1])] * 2).dtypes
        if any(other != dtype for other in others):
            raise TypeError(f"reduce needs a signature of '{self.__name__}' with a single type")
        if array.size:
            items = to_device(array, stream)
            is_free = self.identity is not None or is_reorderable(self._function, items, stream)
            reduction = self._in_any_order if is_free else self._from_the_left
            return reduction._combine(items, dtype, None, None, stream)
        if self.identity is None or isinstance(self.identity, str):
            raise TypeError("Reduction on an empty array needs vectorize(..., identity=VALUE)")
        return dtype.type(self.identity)
