"""Kernels whose threads work together, across which no pass may move a load or merge threads."""

from ..case import MANY_THREADS
from ..dtypes import INT32, INT64, part
from . import grids
from .parts import Lines, Parts
from .values import DeadEnd, Scalar, Scope, indented, spelled

_BARRIER = "cuda.syncthreads()"


class Blocks(Parts):
    def cooperating(self) -> Lines:
        dice, kernel = self.dice, self.kernel
        size, count = dice.choice([32, 32, 64, 8, 5]), dice.randint(1, 2)
        blocks = -(-MANY_THREADS // size) if kernel.is_large and size >= 32 else count
        kernel.grid = grids.Grid((blocks + dice.randint(0, 3),), (size,))
        first = dice.choice([0, kernel.grid.blocks[0] - count])
        kernel.active = [((first * size, (first + count) * size, 1),)]
        self.size, self.x = size, self.input("x", (count * size,))
        self.out = self.output(self.x, [0])
        self.width = dice.choice([str(size), "cuda.blockDim.x"])
        scope = self.scope.inner(Scalar("t", INT32), Scalar("i", INT64))
        ways = {self._own_slot: 1, self._tile: 2, self._tree: 1, self._rounds: 2, self._shuffle: 1}
        body = [f"i = b * {self.width} + t", *dice.first_of(ways, scope)]
        return [
            f"tile = cuda.shared.array({size}, {spelled(self.x.dtype)})",
            f"t, b = cuda.threadIdx.x, cuda.blockIdx.x - {first}",
            f"if 0 <= b < {count}:",
            *indented(body),
        ]

    def _result(self, value: Scalar) -> str:
        return f"{self.out}[i] = {value.stored_as(self.out.dtype)}"

    def _filled(self, scope: Scope) -> str:
        return f"tile[t] = {self.stored(scope, [Scalar('x[i]', self.x.dtype)], self.x)}"

    def _summed(self, scope: Scope, load: Scalar, turns: str) -> Lines:
        total, start = self.total(load.dtype)
        body = self.accumulate(total, scope.inner(Scalar("k", INT64)), [load])
        return [start, *self.loop("k", "0", turns, "1", body), self._result(total)]

    def _own_slot(self, scope: Scope) -> Lines:
        """It has no barrier, but merged blocks must not share the tile."""
        load = Scalar(f"tile[t * (k < {self.kernel.count(9)})]", self.x.dtype)
        return [self._filled(scope), *self._summed(scope, load, self.kernel.count(3).text)]

    def _tile(self, scope: Scope) -> Lines:
        lines, array = [self._filled(scope), _BARRIER], "tile"
        if self.dice.chance(0.4):
            # The expression must keep what the tile held before.
            form = "{} - {}" if self.x.dtype.kind == "c" else "np.maximum({}, {})"
            lines += [
                f"old = {form.format('tile', 'tile[::-1]')}",
                _BARRIER,
                "tile[t] = 1",
                _BARRIER,
            ]
            array = "old"
        load = Scalar(f"{array}[(t + k) % {self.width}]", self.x.dtype)
        return lines + self._summed(scope, load, self.kernel.count(self.dice.randint(1, 9)).text)

    def _tree(self, scope: Scope) -> Lines:
        step = ["if t < half:", "    tile[t] += tile[t + half]", _BARRIER, "half //= 2"]
        loop = [f"half = {self.width} // 2", "while half > 0:", *indented(step)]
        return [self._filled(scope), _BARRIER, *loop, self._result(Scalar("tile[0]", self.x.dtype))]

    def _rounds(self, scope: Scope) -> Lines:
        """Each turn reads what another thread wrote in the turn before."""
        array = self.dice.choice(["tile", "row"])
        load = Scalar(f"{array}[(t + k + 1) % {self.width}]", self.x.dtype)
        value = self.stored(scope, [load], self.x)
        turn = [f"v = {value}", _BARRIER, f"{array}[t] = v", _BARRIER]
        loop = self.loop("k", "0", self.kernel.count(self.dice.randint(1, 9)).text, "1", turn)
        row = f"row = x[b * {self.width} :]"
        result = self._result(Scalar(f"{array}[t]", self.x.dtype))
        return [row, self._filled(scope), _BARRIER, *loop, result]

    def _shuffle(self, scope: Scope) -> Lines:
        if self.size % 32:
            raise DeadEnd
        total, _ = self.total(part(self.x.dtype))
        other = Scalar("other", total.dtype)
        turn = [f"other = cuda.shfl_xor_sync(0xFFFFFFFF, {total}, 1 << k)"]
        loop = self.loop("k", "0", "5", "1", turn + self.accumulate(total, scope, [other]))
        first = f"{total} = {Scalar('x[i]', self.x.dtype).to(total.dtype)}"
        return [first, *loop, self._result(total)]
