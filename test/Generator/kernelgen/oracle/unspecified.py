"""What the language leaves open, and so no kernel under test may do."""


class Unspecified(Exception):
    """The kernel has no single right result. The argument says why."""


class Raised(Exception):
    """The kernel rightly raises its argument, a class that would otherwise mean a discard."""


class _Places(dict[str, set[int]]):
    """By the kind of access: "read", "write" or the name of an atomic."""

    def take(self, other: "_Places") -> None:
        for kind, places in other.items():
            self.setdefault(kind, set()).update(places)
        other.clear()

    def take_unordered(self, other: "_Places") -> None:
        for kind, places in self.items():
            for other_kind, others in other.items():
                if (kind != other_kind or kind == "write") and not places.isdisjoint(others):
                    raise Unspecified("a race")
        self.take(other)


class Accesses:
    """Finds races. Only a barrier orders two threads, and only within their block."""

    def __init__(self) -> None:
        self._thread, self._since_barrier, self._block, self.grid = (_Places() for _ in range(4))

    def note(self, kind: str, places: list[int]) -> None:
        self._thread.setdefault(kind, set()).update(places)

    def leave_thread(self) -> None:
        self._since_barrier.take_unordered(self._thread)

    def pass_barrier(self) -> None:
        self._block.take(self._since_barrier)

    def leave_block(self) -> None:
        self.grid.take_unordered(self._block)
