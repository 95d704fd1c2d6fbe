import numpy as np

from kjit import cuda


def transformations(kernel):
    """The names of those that have changed any of its variants."""
    found = kernel.get_transformations()
    each = found.values() if isinstance(found, dict) else [found]
    return {name for names in each for name in names}


def told_by(error):
    return "\n".join([str(error), *getattr(error, "__notes__", [])])


def run_both(function, launch, *inputs, out):
    """Gives the transformations, once the result is that of the kernel as written."""
    kernel, expected = cuda.jit(function), out.copy(order="K")
    cuda.jit(function, opt=False)[launch](*inputs, expected)
    kernel[launch](*inputs, out)
    np.testing.assert_array_equal(out, expected)
    return transformations(kernel)
