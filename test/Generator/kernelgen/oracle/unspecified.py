"""What the language leaves open, and so no kernel under test may do."""

#: Atomics may be grouped anew, even those of one thread. So this must be its element's only one.
INEXACT_ADD = "inexact add"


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
        self._additions: dict[int, str] = {}

    def note(self, kind: str, places: list[int]) -> None:
        if kind in ("add", INEXACT_ADD):
            [place] = places
            if place in self._additions and INEXACT_ADD in (kind, self._additions[place]):
                raise Unspecified("a race between additions that round")
            self._additions[place] = kind
        kind = "write" if kind == INEXACT_ADD else kind
        self._thread.setdefault(kind, set()).update(places)

    def leave_thread(self) -> None:
        self._since_barrier.take_unordered(self._thread)

    def pass_barrier(self) -> None:
        self._block.take(self._since_barrier)

    def leave_block(self) -> None:
        self.grid.take_unordered(self._block)
