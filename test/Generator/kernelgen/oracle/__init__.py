"""Runs a kernel's text in Python and NumPy, by the documented rules. It imports nothing of kjit."""

from .threads import Outcome, has_strays, run
from .unspecified import Unspecified

__all__ = ["Outcome", "Unspecified", "has_strays", "run"]
