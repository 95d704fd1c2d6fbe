"""Statements on whole records. Their fields are arrays like any other."""

from collections.abc import Callable

from .values import Array, DeadEnd, Dice, Scalar, Scope, indented
from .views import Views

Lines = list[str]


def field_of(dice: Dice, records: object, name: str) -> str:
    return dice.choice([f"{records}.{name}", f"{records}.{name}", f'{records}["{name}"]'])


def record_name(dice: Dice, is_packed: bool, fields: list[str]) -> str:
    """For `dtypes.named`. It numbers the fields, such as "3int8", and then shuffles them."""
    items = [f"f{number}:{field}" for number, field in enumerate(fields)]
    return " ".join(["packed" if is_packed else "aligned", *dice.sample(items, len(items))])


def any_record_name(dice: Dice, is_packed: bool) -> str:
    lengths = dice.choices(["", "2", "3"], [5, 1, 1], k=dice.randint(1, 4))
    return record_name(dice, is_packed, [f"{n}{dice.choice(dice.dtypes).name}" for n in lengths])


def name_fields(dice: Dice, scope: Scope, records: Array) -> Lines:
    """Adds a view of each field to `scope`."""
    lines = []
    for name in records.dtype.names:
        field = records.dtype[name]
        view = Array(dice.name("v"), field.base, records.shape + field.shape)
        lines.append(f"{view} = {field_of(dice, records, name)}")
        scope.add(view)
    return lines


class Records:
    """All arrays of records in a kernel have one type and one axis."""

    def __init__(self, views: Views, block: Callable[[Scope, int, int], Lines]) -> None:
        self.views, self.scalars, self.dice, self._block = views, views.scalars, views.dice, block

    def statement(self, scope: Scope, depth: int) -> Lines:
        choices = {
            self._assign_one: 2,
            self._assign_slice: 1,
            self._update_field: 2,
            self._visit_one: 2,
            self._visit_all: 1 * (depth > 0),
            self._unpack: 0.5,
            self._name_array: 1,
        }
        return self.dice.first_of(choices, scope, depth)

    def _one(self, scope: Scope, records: Array) -> str:
        return f"{records}[{self.scalars.index(scope, records.shape[0])}]"

    def _slice(self, scope: Scope, length: int) -> Array:
        records = self.dice.pick([each for each in scope.records if each.shape[0] >= length])
        text = f"{records}[{self.views.slice(scope, records.shape[0], length)}]"
        return Array(text, records.dtype, (length,))

    def _content(self, scope: Scope, records: Array) -> str:
        """A record, a value for each field, or one for them all."""
        dice, dtype = self.dice, records.dtype
        if dice.chance(0.6):
            return self._one(scope, dice.pick(scope.records))
        if dice.chance(0.25):
            return self.scalars.any(scope, 1).real().text
        items = (self.scalars.any(scope, 1).stored_as(dtype[name].base) for name in dtype.names)
        return f"({', '.join(map(str, items))},)"

    def _assign_one(self, scope: Scope, depth: int) -> Lines:
        records = self.dice.pick(scope.records)
        return [f"{self._one(scope, records)} = {self._content(scope, records)}"]

    def _assign_slice(self, scope: Scope, depth: int) -> Lines:
        dice = self.dice
        length = dice.randint(1, dice.pick(scope.records).shape[0])
        target = self._slice(scope, length)
        if dice.chance(0.7):
            return [f"{target} = {self._slice(scope, length)}"]
        content = self._content(scope, target)
        return [dice.choice([f"{target} = {content}", f"{target}.fill({content})"])]

    def _updated(self, scope: Scope, record: str, records: Array) -> Lines:
        dice, name = self.dice, self.dice.choice(records.dtype.names)
        place, field = field_of(dice, record, name), records.dtype[name]
        if field.shape:
            place += f"[{self.scalars.index(scope, field.shape[0])}]"
        value = self.scalars.any(scope, 1).stored_as(field.base)
        return [f"{place} {dice.choice(['=', '+=', '-='])} {value}"]

    def _update_field(self, scope: Scope, depth: int) -> Lines:
        records = self.dice.pick(scope.records)
        return self._updated(scope, self._one(scope, records), records)

    def _visited(self, scope: Scope, record: str, records: Array, depth: int) -> Lines:
        """A field is read where it is named, so a write through any other name must show."""
        dice, inner, lines = self.dice, scope.inner(), []
        for name in records.dtype.names:
            field, text = records.dtype[name], field_of(dice, record, name)
            if field.shape:
                inner.add(view := Array(dice.name("v"), field.base, field.shape))
                lines.append(f"{view} = {text}")
            else:
                inner.add(*[Scalar(text, field)] * 2)
        lines += self._block(inner, dice.randint(0, 1), depth - 1)
        return lines + self._updated(inner, record, records)

    def _visit_one(self, scope: Scope, depth: int) -> Lines:
        dice, records, name = self.dice, self.dice.pick(scope.records), self.dice.name("p")
        one, body = self._one(scope, records), self._visited(scope, name, records, depth)
        if dice.chance(0.6):
            return [f"{name} = {one}", *body]
        return [f"{name} = {one}.copy()", *body, f"{self._one(scope, records)} = {name}"]

    def _visit_all(self, scope: Scope, depth: int) -> Lines:
        dice, name = self.dice, self.dice.name("p")
        records = self._slice(scope, dice.randint(1, dice.pick(scope.records).shape[0]))
        body = self._visited(scope.inner(in_loop=True), name, records, depth)
        return [f"for {name} in {records}:", *indented(body)]

    def _unpack(self, scope: Scope, depth: int) -> Lines:
        records = self.dice.pick(scope.records)
        fields = [records.dtype[name] for name in records.dtype.names]
        if any(field.shape for field in fields):
            raise DeadEnd
        one = self._one(scope, records)
        names = [scope.define(self.dice.name("s"), Scalar("", field)).text for field in fields]
        return [f"({', '.join(names)},) = {one}"]

    def _name_array(self, scope: Scope, depth: int) -> Lines:
        dice, name = self.dice, self.dice.name("r")
        model = self._slice(scope, dice.randint(1, dice.pick(scope.records).shape[0]))
        [length], dtype = model.shape, f"{scope.records[0]}.dtype"
        forms = [
            [f"{name} = {model}"],
            [f"{name} = {model}.copy()"],
            [f"{name} = np.zeros({self.scalars.exactly(scope, length)}, {dtype})"],
        ]
        if scope.in_kernel and not scope.in_loop:
            forms.append([f"{name} = cuda.local.array({length}, {dtype})", f"{name}[:] = {model}"])
        scope.records.append(made := Array(name, model.dtype, model.shape))
        return dice.choice(forms) + name_fields(dice, scope, made)
