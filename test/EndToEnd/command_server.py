"""The client of test/Helpers/CommandServer.cpp, which runs many command lines in one process."""

import contextlib
import os
import socket
import subprocess
import tempfile


class CommandServer:
    """It starts the process when it is needed, and again when the environment changes."""

    def __init__(self, program):
        self.program = program
        self.process = self.env = None

    def start(self, env):
        self.channel, theirs = socket.socketpair()
        self.outputs = [tempfile.TemporaryFile(buffering=0) for _ in range(2)]
        with theirs:
            stdout, stderr = self.outputs
            self.process = subprocess.Popen(
                [self.program], env=env, stdin=theirs, stdout=stdout, stderr=stderr
            )
        self.env = env

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            for file in (self.channel, *self.outputs):
                file.close()
        self.process = self.env = None

    def run(self, words, cwd, env, timeout):
        """As `subprocess.run`. A crash or a hang costs only this command."""
        env = {name: value for name, value in env.items() if name != "PYTEST_CURRENT_TEST"}
        if env != self.env:
            self.stop()
            self.start(env)
        reply = b""
        try:
            self.channel.settimeout(timeout)
            fields = (cwd, str(len(words)), *words)
            with contextlib.suppress(ConnectionError):
                self.channel.sendall(b"".join(os.fsencode(field) + b"\0" for field in fields))
                reply = self.channel.recv(1)
            status = reply[0] if reply else self.process.wait()
            return subprocess.CompletedProcess(words, status, *map(take_text, self.outputs))
        finally:
            if not reply:
                self.stop()


def take_text(file):
    """Empties the file, whose position the server shares."""
    file.seek(0)
    text = file.read().decode(errors="replace")
    file.seek(0)
    file.truncate()
    return text
