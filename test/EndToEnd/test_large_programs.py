"""Programs that are too large for the usual passes, and those too large to compile."""

import math

import numpy as np
import pytest

KERNEL = {"kernel": "kernel", "sig": "void(float64[::1], int64)"}


def kernel(*statements):
    return "@cuda.jit\ndef kernel(x, n):\n" + "".join(f"    {line}\n" for line in statements)


def repeated(count, *statements):
    return [line.format(j=j) for j in range(count) for line in statements]


def levels(count, result, options="device=True"):
    """Device functions f0, f1 ..., of which each but the first calls the one before as `f`."""
    results = ["a + x[1]", *(result.format(f=f"f{j}") for j in range(count))]
    return "".join(
        f"@cuda.jit({options})\ndef f{j}(x, a):\n    return {value}\n"
        for j, value in enumerate(results)
    ) + kernel(f"x[0] = f{count}(x, x[0])")


def interpreted(source, x, n):
    text = "\n".join(line for line in source.split("\n") if not line.startswith("@"))
    names = {"np": np, "math": math}
    exec(text, names)
    names["kernel"](x, n)
    return x


LARGE = {
    "accesses": kernel(*repeated(400, "x[(n + {j}) % 7] += x[{j} % 5] // 64")),
    "branches and loops": kernel(
        *repeated(150, "if x[n] > {j}: x[0] += 1", "for v in x[1:n]: x[n] += v % 3")
    ),
    "while loops": kernel(*repeated(300, "while x[0] < {j}0: x[0] += x[n] % 7")),
    "small arrays": kernel(
        "p = np.zeros(3)",
        *repeated(150, "p += p % 5 + {j}", "x[n] += p.sum() + math.floor(math.sqrt(x[1] * x[1]))"),
    ),
    "heap arrays": kernel(*repeated(300, "t = np.empty(n + 999)", "t[n] = {j}", "x[0] += t[3]")),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_kernel_gives_pythons_result(kjit, name):
    x = np.arange(8.0) * 100
    expected = interpreted(LARGE[name], x.copy(), 3)
    kjit.run(LARGE[name], x, 3)
    assert x.tolist() == expected.tolist()


def test_many_float_constants_keep_their_values(kjit, opt):
    source = kernel(
        *repeated(600, "x[{j} % 7] += {j}.25 if x[7] > {j}.5 else x[n] % 1 - {j}.125"),
        "x[7] = np.float32(x[7]) * np.float32(1.5)",
    )
    x = np.arange(8.0) * 50
    expected = interpreted(source, x.copy(), 3)
    kjit.run(source, x, 3, opt=opt)
    assert x.tolist() == expected.tolist()


def test_small_arrays_of_a_large_kernel_stay_in_registers(kjit):
    assert ".local" not in kjit.compile(LARGE["small arrays"], **KERNEL)


def test_many_calls_agree_with_their_callee_on_its_result(kjit):
    source = """
@cuda.jit(device=True)
def split(x, n):
    if n <= 0:
        return x[0], x[1]
    return split(x[1:], n - 1)
""" + kernel(*repeated(300, "x[0], x[1] = split(x, n + {j} % 2)"))
    assert kjit.assemble(kjit.compile(source, **KERNEL))
    x = np.arange(8.0)
    kjit.run(source, x, 2)
    assert x[:2].tolist() == [3, 4]


def test_code_grows_with_the_functions_and_not_with_their_calls(kjit):
    def lines(count):
        source = levels(count, "{f}(x, a + 1) * {f}(x, a * 3)")
        return kjit.compile(source, **KERNEL).count(";")

    assert lines(200) < 12 * lines(20)


def test_a_long_chain_of_functions_is_inlined(kjit):
    source = levels(900, "{f}(x, a + 1) - x[2]")
    assert "call" not in kjit.compile(source, **KERNEL)
    x = np.array([5.0, 7.0, 3.0])
    kjit.run(source, x, 0)
    assert x[0] == 5 + 7 + 900 * (1 - 3)


def test_a_long_chain_of_temporaries_is_cut(kjit):
    source = kernel("t = x + 1", *repeated(2500, "t = t + x"), "x[:] = t")
    result = kjit(
        "compile", kjit.write(source), "--kernel=kernel", "--sig", KERNEL["sig"], "--remarks"
    )
    assert "too long an expression" in result.stderr
    x = np.arange(4.0)
    kjit.run(source, x, 0)
    assert x.tolist() == [1 + 2501 * value for value in range(4)]


def test_forced_inlining_is_bounded(kjit, opt):
    source = levels(40, "{f}(x, a + 1) * {f}(x, a * 3)", "device=True, forceinline=True")
    error = kjit.compile_error(source, **KERNEL, opt=opt)
    assert error.name == "too-much-inlining"
    assert error.source.startswith("return f")


def test_live_arrays_are_bounded(kjit):
    source = kernel(*repeated(1500, "t{j} = np.empty(999)"), *repeated(1500, "x[0] += t{j}[n]"))
    error = kjit.compile_error(source, **KERNEL)
    assert (error.name, error.source) == ("too-many-live-arrays", "def kernel(x, n):")


def test_a_programs_size_is_bounded(kjit):
    source = kernel(*repeated(20_000, "x[n:] += x[:-n] * x[n]"))
    error = kjit.compile_error(source, **KERNEL)
    assert (error.name, error.source) == ("program-too-large", "def kernel(x, n):")
