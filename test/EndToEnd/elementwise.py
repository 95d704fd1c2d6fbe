"""Runs many expressions over the same operands in one kernel."""

import numpy as np

BLOCK = 128


def evaluate(kjit, opt, cases, operands, header=""):
    """`cases` maps an expression in the names of `operands` to the array that it should give.

    Gives what the kernel computed for each, after checking that it has that array's type.
    """
    dtypes = list(dict.fromkeys(wanted.dtype for wanted in cases.values()))
    size = len(next(iter(operands.values())))
    outputs = [np.zeros((len(cases), size), dtype) for dtype in dtypes]
    parameters = [f"out{index}" for index in range(len(dtypes))] + [f"all_{x}" for x in operands]
    lines = ["i = cuda.grid(1)", f"if i >= {size}: return"]
    lines += [f"{name} = all_{name}[i]" for name in operands]
    for row, (text, wanted) in enumerate(cases.items()):
        out = f"out{dtypes.index(wanted.dtype)}"
        lines.append(f"{out}[{row}, i] = result = {text}")
        lines.append(f"assert result.dtype == {out}.dtype, {f'{text} is no {wanted.dtype}'!r}")
    source = f"import cmath, operator\n{header}\n@cuda.jit\ndef k({', '.join(parameters)}):\n"
    source += "".join(f"    {line}\n" for line in lines)
    kjit.run(source, *outputs, *operands.values(), grid=-(-size // BLOCK), block=BLOCK, opt=opt)
    return {
        text: outputs[dtypes.index(wanted.dtype)][row]
        for row, (text, wanted) in enumerate(cases.items())
    }


def differ(got, wanted, ulps, signed_zeros):
    if got.dtype.kind in "biumM":
        return got.view(f"u{got.itemsize}") != wanted.view(f"u{got.itemsize}")
    tolerance = ulps and ulps * np.finfo(got.dtype).eps
    slack = ulps and ulps * float(np.finfo(got.dtype).smallest_subnormal)
    got, wanted = got.astype(complex), wanted.astype(complex)
    wrong = np.zeros(len(got), bool)
    with np.errstate(all="ignore"):
        finite = [np.where(np.isfinite(part), abs(part), 0) for part in (wanted.real, wanted.imag)]
        allowed = tolerance * np.maximum(*finite) + slack
        for x, y in ((got.real, wanted.real), (got.imag, wanted.imag)):
            wrong |= ~((x == y) | (np.isnan(x) & np.isnan(y)) | (abs(x - y) <= allowed))
            wrong |= signed_zeros & (x == 0) & (y == 0) & (np.signbit(x) != np.signbit(y))
    return wrong


def check(kjit, opt, cases, ulps=0, signed_zeros=True, header="", **operands):
    """As `evaluate`, and compares the values too."""
    faults = []
    for text, got in evaluate(kjit, opt, cases, operands, header).items():
        for i in np.flatnonzero(differ(got, cases[text], ulps, signed_zeros))[:3]:
            given = {name: values[i] for name, values in operands.items() if name in text}
            faults.append(f"{text} is {got[i]}, not {cases[text][i]}, for {given}")
    assert not faults, "\n".join(faults)


def by_numpy(texts, **operands):
    """The cases for expressions that NumPy can evaluate on whole arrays."""
    with np.errstate(all="ignore"):
        return {text: eval(text, {"np": np}, operands) for text in texts}


def all_pairs(first, second=None):
    second = first if second is None else second
    return np.repeat(first, len(second)), np.tile(second, len(first))
