"""The process that the tests share stands for the command."""

import signal

import numpy as np

from harness import server

SOURCE = """
    @cuda.jit("void(int64[::1])")
    def k(x):
        print(x[0])
        x[0] = np.ones(x[0]).size + 1
"""


def test_it_answers_as_the_command_does(kjit):
    np.save(kjit.folder / "x.npy", np.array([3]))
    path = kjit.write(SOURCE)
    run = ("run", path, "--kernel", "k", "--grid", 1, "--block", 1, "--stats", "in:x.npy")
    missing, wrong = ("compile", "missing.py"), ("--no-such-option",)
    for words, status in [(run, 0), (missing, 1), (wrong, 2), (run, 0)]:
        assert kjit.in_shared_process(*words, status=status) == kjit(*words, status=status)


def test_it_is_replaced_only_for_other_variables_or_after_a_crash(kjit):
    def process_of_a_launch(**options):
        x = np.array([3])
        kjit.run(SOURCE, x, **options)
        assert x[0] == 4
        return server.process

    first = process_of_a_launch()
    assert process_of_a_launch() is first
    assert process_of_a_launch(env={"KJIT_CHECKED": "1"}) is not first

    crashed = process_of_a_launch()
    crashed.kill()
    crashed.wait()
    kjit.in_shared_process("--version", status=-signal.SIGKILL)
    assert process_of_a_launch() is not crashed
