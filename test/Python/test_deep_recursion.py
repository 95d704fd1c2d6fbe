"""Recursion works or raises RecursionError, and leaves the device usable."""

import numpy as np
import pytest

from kjit import cuda

SHAPES = {
    "plain": """
        def down(x, n):
            if n == 0:
                return 0
            x[n % 8] = down(x, n - 1)
            return x[n % 8] + down(x, 0) + 1
    """,
    "mutual": """
        def down(x, n):
            return 0 if n == 0 else across(x, n - 1) % (n + 1) + 1

        def across(x, n):
            scratch = cuda.local.array(24, np.int64)
            scratch[(n + x[8]) % 24] = n
            return down(x, n) % (scratch[(n + x[9]) % 24] + 1)
    """,
    "large frame": """
        def down(x, n):
            scratch = cuda.local.array(700, np.int64)
            scratch[:] = n
            return 0 if n == 0 else down(x, n - 1) + scratch[(n + x[8]) % 700] // n
    """,
    "large callee": """
        def down(x, n):
            return leaf(x, n) if n == 0 else down(x, n - 1) + leaf(x, n) // n

        def leaf(x, n):
            scratch = cuda.local.array(500, np.int64)
            scratch[:] = n
            if x[9]:
                print(scratch[x[9]])
            return scratch[(n + x[8]) % 500]
    """,
    "many registers": f"""
        def down(x, n):
            if n == 0:
                return 0
            {"; ".join(f"v{i} = cuda.atomic.add(x, 8, 0) + {i}" for i in range(60))}
            below = down(x, n - 1)
            return {" + ".join(f"below * (v{i} - {i}) // n" for i in range(60))} + below + 1
    """,
    "allocation": """
        def down(x, n):
            held = np.full(x.size, n)
            return 0 if n == 0 else down(x, n - 1) + held[x[8]] // n
    """,
}


def kernel_for(shape, **options):
    lines = [line[8:] for line in SHAPES[shape].splitlines()]
    source = "\n".join(lines).replace("def ", "@cuda.jit(device=True)\ndef ")
    source += f"\n@cuda.jit(**{options})\ndef start(x, n):\n    x[10] = down(x, n)\n"
    return cuda.jit_source(source, "start", namespace={"np": np})


def reach(kernel, depth, block=1):
    x = np.zeros(11, np.int64)
    kernel[1, block](x, depth)
    return x[10]


@pytest.mark.parametrize("opt", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow
def test_each_depth_works_or_raises(shape, opt):
    kernel = kernel_for(shape, opt=opt)
    works, raises = 2, 10**7
    with pytest.raises(RecursionError):
        reach(kernel, raises)
    while raises - works > 1:
        depth = min(2 * works, (works + raises) // 2)
        try:
            assert reach(kernel, depth) == depth
            works = depth
        except RecursionError:
            raises = depth
    assert reach(kernel, works) == works
    assert works >= (50 if shape == "plain" else 2)


@pytest.mark.parametrize("options", [{}, {"launch_bounds": (512, 3)}, {"max_registers": 40}])
def test_a_large_block_with_few_registers(options):
    block = 512 if "launch_bounds" in options else 1024
    assert reach(kernel_for("many registers", **options), 3, block) == 3
