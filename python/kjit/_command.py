"""The `kjit` that a wheel puts on the PATH. It becomes the native command inside the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    command = Path(__file__).parent / "bin" / "kjit"
    try:
        os.execv(command, ["kjit", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"kjit: error: cannot run {command}: {error.strerror}; install kjit again")
