"""Runs pytest in a process of its own, without paying for the imports each time.

As a program, under `python -m kjit`, it reads one request from each line of its input, forks a
child for it, and prints the child's exit status. It never opens a device, so each child can.
"""

import atexit
import gc
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

servers = threading.local()


def run_pytest(arguments, cwd, shared, variables):
    """Gives the exit status and the output.

    A thread's first call starts its server, with the variables that all calls have `shared`.
    """
    if not hasattr(servers, "own"):
        servers.own = subprocess.Popen(
            [sys.executable, "-m", "kjit", __file__],
            env=os.environ | shared,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        atexit.register(servers.own.communicate)
    output = Path(cwd, "output")
    request = [arguments, cwd, variables, output]
    print(json.dumps(request, default=str), file=servers.own.stdin, flush=True)
    return int(servers.own.stdout.readline()), output.read_text(errors="replace")


def serve():
    import numba.cuda  # noqa: F401
    import pytest

    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        arguments, cwd, variables, output = json.loads(line)
        os.chdir(cwd)
        os.environ.update(variables)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
        os.dup2(1, 2)
        sys.exit(pytest.main(arguments))


if __name__ == "__main__":
    serve()
