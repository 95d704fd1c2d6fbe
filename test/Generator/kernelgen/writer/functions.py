"""Device functions. Each is written for the arguments of its first call."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from ..dtypes import INT64
from .arrays import Arrays, Want
from .values import Array, DeadEnd, Scalar, Scope, indented


@dataclass
class Function:
    name: str
    parameters: list[Scalar | Array]
    result: Scalar | Array | None
    #: It takes one more argument, the depth, and is never inlined.
    recurses: bool


class Functions:
    def __init__(self, arrays: Arrays, block: Callable[[Scope, int, int], list[str]]) -> None:
        self.arrays, self.views, self.scalars = arrays, arrays.views, arrays.scalars
        self.dice, self._block = arrays.dice, block
        self.definitions: list[str] = []
        self._functions: list[Function] = []

    def call(self, scope: Scope, result: Scalar | Array | None) -> tuple[str, Function]:
        """Calls a function whose result is like `result` but for its type, or writes a new one."""
        if scope.calls_left <= 0:
            raise DeadEnd
        outer = scope.inner(calls_left=0)
        suited = [
            function
            for function in self._functions
            if type(function.result) is type(result)
            and getattr(function.result, "shape", 0) == getattr(result, "shape", 0)
        ]
        if suited and self.dice.chance(0.6):
            function = self.dice.pick(suited)
            arguments = [self.arrays.like(outer, parameter, 0) for parameter in function.parameters]
        else:
            if len(self._functions) >= 3:
                raise DeadEnd
            arguments = [self._argument(outer) for _ in range(self.dice.randint(1, 2))]
            arguments.append(self.scalars.any(outer, 0))
            function = self._write(scope, arguments, result)
        if function.recurses:
            arguments.append(self.scalars.below(outer, 3))
        return f"{function.name}({', '.join(map(str, arguments))})", function

    def _argument(self, scope: Scope) -> Array:
        if self.dice.chance(0.4):
            return self.views.ragged(scope, scope.arrays)
        return self.arrays.of(scope, self.arrays.want(scope), self.dice.choice([0, 0, 1]))

    def _write(
        self, caller: Scope, arguments: list[Scalar | Array], result: Scalar | Array | None
    ) -> Function:
        scope = Scope(calls_left=caller.calls_left - 1, may_fail=caller.may_fail, in_kernel=False)
        parameters = [scope.define(self.dice.name("p"), argument) for argument in arguments]
        if result:
            # With an argument's type, it can return a view of that argument.
            result = dataclasses.replace(result, dtype=parameters[0].dtype)
            if isinstance(result, Array):
                result = dataclasses.replace(result, writable=parameters[0].writable)
            scope.result = lambda scope: self.arrays.like(scope, result, 1).text
        function = Function(self.dice.name("f"), parameters, result, self.dice.chance(0.2))
        body = self._recursion(scope, function) if function.recurses else []
        body += self._block(scope, self.dice.randint(0 if result else 1, 2), 1)
        if result:
            body.append(f"return {scope.result(scope)}")
        names = [*map(str, parameters), *["depth"] * function.recurses]
        head = f"def {function.name}({', '.join(names)}):"
        self.definitions += ["@cuda.jit(device=True)", head, *indented(body), ""]
        self._functions.append(function)
        return function

    def _recursion(self, scope: Scope, function: Function) -> list[str]:
        plain = scope.inner(calls_left=0)
        arguments = [self.arrays.like(plain, model, 0).text for model in function.parameters]
        call = f"{function.name}({', '.join(arguments)}, depth - 1)"
        if function.result is None:
            return ["if depth > 0:", f"    {call}"]
        base = self.arrays.like(plain, function.result, 1)
        inner = scope.define(self.dice.name("r"), function.result)
        return [f"{inner} = {call} if depth > 0 else {base}"]

    def giving_scalar(self, scope: Scope, depth: int) -> Scalar:
        text, function = self.call(scope, Scalar("", INT64))
        return Scalar(text, function.result.dtype)

    def giving_array(self, scope: Scope, want: Want, depth: int) -> Array:
        if want.shape is None:
            raise DeadEnd
        text, function = self.call(scope, Array("", INT64, want.shape))
        return dataclasses.replace(function.result, text=text)
