"""Statements. A variable keeps its type, so the oracle need infer none."""

import contextlib
import dataclasses
import math
import re
from collections import Counter

import numpy as np

from ..dtypes import BOOL, COMPLEX128, FLOAT32, FLOAT64, INT32, INT64, kind
from ..oracle.scalars import operand_type
from .arrays import Arrays, Want
from .functions import Functions
from .maths import Maths
from .records import Records
from .scalars import Scalars
from .values import Array, DeadEnd, Dice, Scalar, Scope, indented, spelled
from .views import Views

Lines = list[str]
#: The most elements of one array that a kernel puts in its log.
_LOGGED = 12
#: The arrays in which a kernel shows its values. The last takes those that are not exact.
LOGS = {"integers": INT64, "reals": FLOAT64, "complexes": COMPLEX128, "near": FLOAT64}
#: The length of the argument `unknown`, which nothing writes.
UNKNOWNS = 4


class Statements:
    def __init__(self, dice: Dice, of_arrays: bool) -> None:
        self.dice, self._of_arrays = dice, of_arrays
        self.scalars = Scalars(dice)
        self.views = Views(self.scalars)
        self.maths = Maths(self.scalars)
        self.arrays = Arrays(self.views, self.maths)
        self.records = Records(self.views, self.block)
        self.functions = Functions(self.arrays, self.block)
        self.scalars.sources |= {
            self.arrays.reduction: 2 * of_arrays,
            self.arrays.length: 0.5,
            self.arrays.generated_sum: 0.2 * of_arrays,
            self.functions.giving_scalar: 1.2,
        }
        self.arrays.sources = {self.functions.giving_array: 1.2}
        #: How many elements of each log are taken.
        self.logged: Counter[str] = Counter()

    def block(self, scope: Scope, count: int, depth: int) -> Lines:
        """Adds its variables to `scope`, and logs those that nothing else would show."""
        known = {*scope.scalars, *scope.arrays}
        lines = [line for _ in range(count) for line in self._statement(scope, depth)]
        text = "\n".join(lines)
        for value in [*scope.scalars, *scope.arrays] if scope.in_kernel else []:
            if value not in known:
                name = value.text.partition("(")[0]
                is_written = len(re.findall(rf"^ *{name}\b", text, re.MULTILINE)) > 1
                if is_written or len(re.findall(rf"\b{name}\b", text)) == 1:
                    lines += self.log(value)
        return lines

    def log(self, value: Scalar | Array) -> Lines:
        log = {"f": "reals", "c": "complexes"}.get(kind(value.dtype), "integers")
        at = self.logged[log]
        if isinstance(value, Scalar):
            self.logged[log] += 1
            return [f"{log}[{at}] += {value}"]
        self.logged[log] += _LOGGED if value.shape is None else math.prod(value.shape)
        place = f"{log}[{at}:{self.logged[log]}]"
        if value.shape is None:
            return [f"{place}[:len({value})] = {value}[:{_LOGGED}]"]
        if len(value.shape) > 1:
            place += f".reshape{value.shape}[:]"
        return [f"{place} = {value}"]

    def _statement(self, scope: Scope, depth: int) -> Lines:
        choices = {
            self._name_scalar: 2,
            self._name_view: 2 * self._of_arrays,
            self._name_array: 3 * self._of_arrays,
            self._assign_scalar: 2,
            self._assign_array: 2,
            self._store: 2,
            self._store_slice: 4,
            self._update_slice: 2,
            self._shift: 1 * self._of_arrays,
            self._store_masked: 0.3,
            self._call: 1,
            self._closure: 0.2,
            self._exit: 2 if scope.in_loop else 0.5,
            self._iterate: 1 * (depth > 0) * self._of_arrays,
            self._if: 1.5 * (depth > 0),
            self._loop: 3 * (depth > 0),
            self._maybe_unbound: (3 if scope.may_fail else 0.4) * (depth > 0) * scope.in_kernel,
            self._log_near: 5 * self.dice.maths * scope.in_kernel,
            self.records.statement: 15 * bool(scope.records),
        }
        return self.dice.first_of(choices, scope, depth)

    def _log_near(self, scope: Scope, depth: int) -> Lines:
        dice, at = self.dice, self.logged["near"]
        unknown = Scalar(f"unknown[{dice.randrange(UNKNOWNS)}]", FLOAT32)
        if self._of_arrays and dice.chance(0.3):
            shape = (dice.randint(1, UNKNOWNS),)
            a = self.arrays.of(scope, Want(shape), dice.randint(0, 1)).real()
            dtype = a.dtype if kind(a.dtype) == "f" else FLOAT32
            b = Array(f"unknown[:{shape[0]}]", FLOAT32, shape).to(dtype)
            _, value = self.maths.near_ufunc(Array(f"({a.to(dtype)} + {b})", dtype, shape))
            self.logged["near"] += shape[0]
            return [f"near[row, {at}:{self.logged['near']}] = {value}"]
        operands = (self.maths.made_unknown(self.scalars.any(scope, 0), unknown) for _ in range(2))
        _, value = self.maths.near(*operands)
        self.logged["near"] += 1
        return [f"near[row, {at}] = {value}"]

    def _maybe_unbound(self, scope: Scope, depth: int) -> Lines:
        """A variable that only some paths assign. Unless the kernel may fail, only they read it."""
        dice, test = self.dice, Scalar(self.dice.name("s"), BOOL)
        value, name = self.scalars.any(scope, 1), dice.name("u")
        if self._of_arrays and dice.chance(0.4):
            value = self.arrays.of(scope, self.arrays.want(scope), dice.randint(0, 1))
        head = dice.choice([f"if {test}:", f"for {dice.name('k')} in range(2 * {test}):"])
        lines = [f"{test} = {self._unknown_condition(scope)}", head, f"    {name} = {value}"]
        if dice.chance(0.5):
            lines += self.block(scope.inner(), 1, depth - 1)
        if isinstance(value, Scalar):
            more = Scalar(f"({name} + 1)", operand_type("+", value.dtype, INT64))
            uses = self.log(dice.choice([Scalar(name, value.dtype), more]))
        else:
            uses = self.log(Scalar(f"len({name})", INT64))
            uses += self.log(dataclasses.replace(value, text=name))
        if scope.may_fail and dice.chance(0.7):
            test = dice.choice([f"{test} or {self.scalars.condition(scope, 0)}", "True"])
        return [*lines, f"if {test}:", *indented(uses)]

    def _unknown_condition(self, scope: Scope) -> str:
        """A constant one would prune a branch, and what it assigns with it."""
        return f"({self.scalars.condition(scope, 0)} or cuda.blockDim.x < 0)"

    def _define(self, scope: Scope, prefix: str, value: Scalar | Array) -> Scalar | Array:
        return scope.define(self.dice.name(prefix), value)

    def _name_scalar(self, scope: Scope, depth: int) -> Lines:
        value = self.scalars.any(scope)
        return [f"{self._define(scope, 's', value)} = {value}"]

    def _name_view(self, scope: Scope, depth: int) -> Lines:
        if self.dice.chance(0.7):
            value = self.views.ragged(scope, scope.arrays)
        else:
            base = self.dice.pick(scope.arrays)
            value = self.views.shaped(scope, self.views.shape_within(base), [base])
        return [f"{self._define(scope, 'v', value)} = {value}"]

    def _name_array(self, scope: Scope, depth: int) -> Lines:
        dice, want = self.dice, self.arrays.want(scope)
        if dice.chance(0.75):
            value = self.arrays.of(scope, want, dice.choice([1, 1, 2]))
            if value.shape and len(value.shape) == 1 and dice.chance(0.08):
                mask = self.arrays.mask(scope, want, 0)
                value = Array(f"{value}[{mask}]", value.dtype, None)
            # The expression must keep what its operands held.
            operands = [a for a in scope.arrays if re.search(rf"\b{a}\b", value.text)]
            operands = [array for array in operands if array.writable]
            lines = [f"{self._define(scope, 't', value)} = {value}"]
            if operands and dice.chance(0.3):
                store = dice.choice([self._store, self._store_slice, self._update_slice])
                with contextlib.suppress(DeadEnd):
                    lines += store(scope.inner(arrays=operands), 0)
            return lines
        dtype, fill = dice.choice(dice.dtypes), self.arrays.operand(scope, want, 1)
        made = f"np.empty({self.arrays.extents(scope, want)}, {spelled(dtype)})"
        # A line has one local array, which an earlier turn or call might still use.
        if want.shape and all(want.shape) and scope.in_kernel and not scope.in_loop:
            made = dice.choice([made, f"cuda.local.array({want.shape}, {spelled(dtype)})"])
        variable = self._define(scope, "t", Array(made, dtype, want.shape))
        return [f"{variable} = {made}", f"{variable}[:] = {fill.stored_as(dtype)}"]

    def _assign_scalar(self, scope: Scope, depth: int) -> Lines:
        dice = self.dice
        variable = dice.pick([v for v in scope.variables if isinstance(v, Scalar)])
        value, symbol = self.scalars.any(scope, 1), dice.choice("++-")
        dtype = operand_type(symbol, variable.dtype, value.dtype)
        if dtype == variable.dtype:
            return [f"{variable} {symbol}= {value}"]
        return [
            f"{variable} = {Scalar(f'({variable} {symbol} {value})', dtype).to(variable.dtype)}"
        ]

    def _assign_array(self, scope: Scope, depth: int) -> Lines:
        variables = [v for v in scope.variables if isinstance(v, Array)]
        variable = self.dice.pick(variables)
        twins = [
            other
            for other in variables
            if other != variable and dataclasses.replace(other, text=variable.text) == variable
        ]
        if twins and self.dice.chance(0.5):
            other = self.dice.pick(twins)
            return [f"{variable}, {other} = {other}, {variable}"]
        return [f"{variable} = {self.arrays.like(scope, variable, 1)}"]

    def _writable(self, scope: Scope) -> Array:
        return self.dice.pick([array for array in scope.arrays if array.writable])

    def _store(self, scope: Scope, depth: int) -> Lines:
        array = self._writable(scope)
        place = self.scalars.element_of(scope, array)
        value = self.scalars.any(scope).stored_as(array.dtype)
        line = f"{place} {self.dice.choice(['=', '=', '+=', '-='])} {value}"
        return [line] if array.shape is not None else [f"if len({array}):", *indented([line])]

    def _target(self, scope: Scope) -> tuple[Array, Want]:
        base = self._writable(scope)
        if self.dice.chance(0.25):
            length, views = self.views.shifted(scope, base)
            return views[0], Want(views[0].shape, length, tuple(views))
        want = self.arrays.want_within(scope, base)
        if want.shape is None:
            return want.views[0], want
        target = self.views.shaped(scope, want.shape, [base])
        if scope.may_fail and self.dice.chance(0.1):
            target = self.views.ragged(scope, [target])
            want = Want(want.shape[-1:], near=base)
        return target, want

    def _store_slice(self, scope: Scope, depth: int) -> Lines:
        dice = self.dice
        if dice.chance(0.1):
            target = self.views.ragged(scope, [self._writable(scope)])
            return [f"{target} = {self.scalars.any(scope, 1).stored_as(target.dtype)}"]
        target, want = self._target(scope)
        value = self.arrays.operand(scope, want, dice.choice([0, 1, 1, 2])).stored_as(target.dtype)
        return [f"{target}{'' if target.text.endswith(']') else '[:]'} = {value}"]

    def _update_slice(self, scope: Scope, depth: int) -> Lines:
        target, want = self._target(scope)
        value, symbol = self.arrays.operand(scope, want, 1), self.dice.choice("+++--*^")
        result = self.arrays.applied(symbol, target, value)
        if "buifc".index(kind(result)) > "buifc".index(kind(target.dtype)):
            value = value.to(target.dtype)
            if self.arrays.applied(symbol, target, value) != target.dtype:
                raise DeadEnd
        is_place = target.text.endswith("]") or target.text.isidentifier()
        return [f"{target}{'' if is_place else '[:]'} {symbol}= {value}"]

    def _shift(self, scope: Scope, depth: int) -> Lines:
        """Whether it needs a temporary depends on the directions of the stride and the shift."""
        _, (target, source) = self.views.shifted(scope, self._writable(scope))
        return [f"{target} {self.dice.choice(['=', '=', '+='])} {source}"]

    def _store_masked(self, scope: Scope, depth: int) -> Lines:
        target, want = self._target(scope)
        if target.shape != want.shape:
            raise DeadEnd
        value = self.scalars.any(scope, 0).stored_as(target.dtype)
        return [f"{target}[{self.arrays.mask(scope, want, 0)}] = {value}"]

    def _exit(self, scope: Scope, depth: int) -> Lines:
        exits = ["return"] + ["break", "continue"] * 2 * scope.in_loop
        exits += ["raise NotImplementedError('planned')", "assert"] * scope.may_fail
        exit, condition = self.dice.choice(exits), self.scalars.condition(scope)
        if exit == "assert":
            return [f"assert {condition}"]
        if exit == "return":
            exit = f"return {scope.result(scope)}".strip()
        return [f"if {condition}:", *indented([exit])]

    def _body(self, scope: Scope, depth: int) -> Lines:
        return indented(self.block(scope, self.dice.choice([1, 1, 2, 2, 3]), depth - 1))

    def _if(self, scope: Scope, depth: int) -> Lines:
        lines = [f"if {self.scalars.condition(scope)}:", *self._body(scope.inner(), depth)]
        if self.dice.chance(0.4):
            lines += ["else:", *self._body(scope.inner(), depth)]
        return lines

    def _loop(self, scope: Scope, depth: int) -> Lines:
        dice, before = self.dice, []
        heads = {
            self._for_range: 4,
            self._for_item: 2 * self._of_arrays,
            self._for_any_range: 1,
            self._while: 1,
        }
        head, counters = dice.first_of(heads, scope)
        if dice.chance(0.3):
            # It starts narrower than the loop will make it.
            term = self.scalars.any(scope.inner(*counters), 0).to(dice.choice([INT64, FLOAT64]))
            total = self._define(scope, "s", term)
            start = dice.choice(["0", "np.int8(-3)", "np.uint32(1)"])
            before = [f"{total}: {spelled(total.dtype)} = {start}"]
            head.append(f"    {total} += {term}")
        lines = before + head + self._body(scope.inner(*counters, in_loop=True), depth)
        if dice.chance(0.1):
            lines += ["else:", *self._body(scope.inner(), 0)]
        return lines

    def _iterate(self, scope: Scope, depth: int) -> Lines:
        """Each turn makes an array from those of earlier turns, so their storage must differ."""
        dice, want = self.dice, self.arrays.want(scope)
        start = self.arrays.of(scope, want, dice.randint(0, 1))
        if dice.chance(0.4):
            start = self.views.ragged(scope, scope.arrays)
        turns = self.scalars.exactly(scope, dice.randint(2, 4))
        symbol = "^" if start.dtype.kind == "b" else dice.choice("+-")
        now, older = (Array(dice.name("t"), start.dtype, start.shape, False) for _ in range(2))
        scope.add(older, now)
        made = dice.choice([f"{now}[::-1] {symbol} {older}", f"np.roll({older}, 1) {symbol} {now}"])
        made = dice.choice([made, f"({made})[::-1]"])
        return [
            f"{now} = {start}{dice.choice(['', '.copy()'])}",
            f"{older} = {now}",
            f"for {dice.name('k')} in range({turns}):",
            f"    {now}, {older} = {made}, {dice.choice([now, now, older])}",
            *(self._body(scope.inner(in_loop=True), 1) if dice.chance(0.4) else []),
        ]

    def _for_range(self, scope: Scope) -> tuple[Lines, list[Scalar | Array]]:
        dice, name = self.dice, self.dice.name("k")
        low, count, step = dice.choice([0, 0, 0, 1, -2]), dice.randint(0, 5), dice.choice([1, 1, 2])
        values = range(low, low + count * step, step)[:: dice.choice([1, 1, -1])]
        texts = [self.scalars.exactly(scope, x) for x in (values.start, values.stop, values.step)]
        if values.step > 0 and count and dice.chance(0.3):
            texts[1] = f"{self.scalars.below(scope, count * step + 1)} + {low}"
        text = ", ".join(texts).removesuffix(", 1")
        if text.count(",") == 1:
            text = text.removeprefix("0, ")
        bounds = (min(values, default=0), max(values, default=0))
        return [f"for {name} in range({text}):"], [Scalar(name, INT64, bounds)]

    def _for_any_range(self, scope: Scope) -> tuple[Lines, list[Scalar | Array]]:
        """Its bounds may lie at the ends of their type, so it is left after a few turns."""
        dice, name, turns = self.dice, self.dice.name("k"), self.dice.name("turns")
        dtype = dice.choice([INT64, INT64, INT32, np.dtype("u4")])
        start, stop, step = (self.scalars.integer(scope, 0) for _ in range(3))
        step = Scalar(f"({step.to(INT64)} | 1)", INT64)
        bounds = ", ".join(x.to(dtype).text for x in [start, stop, step][: dice.randint(2, 3)])
        head = [f"{turns} = 0", f"for {name} in range({bounds}):"]
        leave = [f"{turns} += 1", f"if {turns} > 3:", "    break"]
        return head + indented(leave), [Scalar(f"np.int64({name})", INT64)]

    def _for_item(self, scope: Scope) -> tuple[Lines, list[Scalar | Array]]:
        dice, array = self.dice, self.arrays.of(scope, self.arrays.want(scope), 0)
        if dice.chance(0.4):
            array = self.views.ragged(scope, scope.arrays)
        if array.shape and len(array.shape) > 1:
            item = Array(dice.name("row"), array.dtype, array.shape[1:], array.writable)
        else:
            item = Scalar(dice.name("x"), array.dtype)
        if dice.chance(0.6):
            return [f"for {item} in {dice.choice([array, array, f'reversed({array})'])}:"], [item]
        if dice.chance(0.4):
            other = self.views.ragged(scope, scope.arrays)
            second = Scalar(dice.name("x"), other.dtype)
            return [f"for {item}, {second} in zip({array}, {other}):"], [item, second]
        count = Scalar(dice.name("k"), INT64)
        return [f"for {count}, {item} in enumerate({array}):"], [count, item]

    def _while(self, scope: Scope) -> tuple[Lines, list[Scalar | Array]]:
        name, limit = self.dice.name("k"), self.dice.randint(1, 4)
        test = f"{name} < {self.scalars.exactly(scope, limit)}"
        if self.dice.chance(0.4):
            test += f" and {self._unknown_condition(scope)}"
        return [f"{name} = 0", f"while {test}:", f"    {name} += 1"], [
            Scalar(name, INT64, (1, limit))
        ]

    def _call(self, scope: Scope, depth: int) -> Lines:
        if self.dice.chance(0.4):
            return [self.functions.call(scope, None)[0]]
        text, function = self.functions.call(scope, Array("", INT64, None))
        return [f"{self._define(scope, 'v', function.result)} = {text}"]

    def _closure(self, scope: Scope, depth: int) -> Lines:
        """It reads its variables when it is called."""
        name, item = self.dice.name("g"), Scalar(self.dice.name("p"), INT64)
        value = self.scalars.any(scope.inner(item, calls_left=0))
        scope.add(Scalar(f"{name}({self.scalars.below(scope, 5)})", value.dtype))
        return [f"{name} = lambda {item}: {value}"]
