"""What the language leaves open, and so no kernel under test may do."""


class Unspecified(Exception):
    """The kernel has no single right result. The argument says why."""


class Accesses:
    """Finds races. A kind of access is "read", "write" or the name of an atomic."""

    def __init__(self) -> None:
        self._thread: dict[str, set[int]] = {}
        self.earlier: dict[str, set[int]] = {}

    def note(self, kind: str, places: list[int]) -> None:
        self._thread.setdefault(kind, set()).update(places)

    def end_thread(self) -> None:
        for kind, places in self._thread.items():
            for other, others in self.earlier.items():
                if (kind != other or kind == "write") and not places.isdisjoint(others):
                    raise Unspecified("a race")
        for kind, places in self._thread.items():
            self.earlier.setdefault(kind, set()).update(places)
        self._thread = {}
