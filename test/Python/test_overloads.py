"""`@overload` and its kin, and the options that inline."""

import math
import re

import numpy as np
import pytest

from kjit import cuda, errors, extending, types

from .test_captures import family, result_of  # noqa: F401


def test_a_function_that_a_library_lacks(family):  # noqa: F811
    decorators, _ = family

    @decorators.overload(math.comb)
    def comb(n, k):
        return lambda n, k: 1 if k == 0 else math.comb(n - 1, k - 1) * n // k

    @decorators.overload(np.linalg.cond)
    def cond(x):
        return lambda x: x + 1

    assert result_of(lambda: math.comb(6, 2) + np.linalg.cond(100)) == 116
    with pytest.raises(errors.TypingError, match="'math.perm' is not available"):
        result_of(lambda: math.perm(3, 2))


def test_a_builtin_comes_before_its_overloads():
    @extending.overload(math.erfc)
    def erfc(x):
        return lambda x: len(x)

    assert result_of(lambda: math.erfc(0.0) + math.erfc((1, 2, 3))) == 4


def test_methods_and_attributes(family):  # noqa: F811
    decorators, kinds = family

    @decorators.overload_method(kinds.Array, "weighted")
    def weighted(a, weight=2):
        if a.ndim == 1:
            return lambda a, weight=2: a.sum() * weight

    @decorators.overload_attribute(kinds.Integer, "doubled")
    def doubled(n):
        return lambda n: 2 * n

    table = np.arange(4)
    assert result_of(lambda: table.weighted() + table.weighted(weight=10) + table[2].doubled) == 76
    assert not result_of(lambda: hasattr(1.5, "doubled"))
    with pytest.raises(errors.TypingError, match="float64 has no attribute 'doubled'"):
        result_of(lambda: (1.5).doubled)


def test_the_most_specific_target_wins():
    def which():
        raise NotImplementedError

    extending.overload(which, target="cpu")(lambda: lambda: 1)
    extending.overload(which)(lambda: lambda: 2)
    assert result_of(lambda: which()) == 2
    extending.overload(which, target="cuda")(lambda: lambda: 3)
    assert result_of(lambda: which()) == 3


def test_an_overload_sees_through_an_optional():
    def negated(x):
        raise NotImplementedError

    @extending.overload(negated)
    def for_integers(x):
        if isinstance(x, types.Integer):
            return lambda x: -x

    table = np.arange(2)
    assert result_of(lambda: negated(table[1] or None)) == -1
    with pytest.raises(TypeError, match="expected int64, got None"):
        result_of(lambda: negated(table[0] or None))


@pytest.mark.parametrize("options", [{}, {"inline": "always"}, {"forceinline": True}])
def test_inlining_without_optimisation(options):
    def overloaded(a):
        raise NotImplementedError

    extending.overload(overloaded, **options)(lambda a: lambda a: a[0])
    jitable = extending.register_jitable(**options)(lambda a: a[1])
    device = cuda.jit(device=True, **options)(lambda a: a[2])

    def kernel(a):
        a[0] = overloaded(a) + jitable(a) + device(a)

    ptx, _ = cuda.compile_ptx(kernel, (types.int32[::1],), opt=False, cc=(9, 0))
    assert len(re.findall(r"\bcall\.uni\b", ptx)) == (0 if options else 3)
