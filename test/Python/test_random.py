"""`cuda.random`. The expected numbers are numba-cuda 0.30.4's."""

import numpy as np
import pytest

from kjit import cuda, errors
from kjit.cuda import random
from kjit.cuda.random import xoroshiro128p_dtype, xoroshiro128p_next

SAMPLES = [0.010681753978133202, 0.4205441668073989, -0.661955714225769, 0.7867569545293008]


def draw(states, words, samples):
    words[0] = xoroshiro128p_next(states, 5)
    samples[0] = random.xoroshiro128p_uniform_float32(states, 5)
    samples[1] = random.xoroshiro128p_uniform_float64(states, 5)
    samples[2] = cuda.random.xoroshiro128p_normal_float32(states, 5)
    samples[3] = cuda.random.xoroshiro128p_normal_float64(states, 5)


def create(*args):
    return random.create_xoroshiro128p_states(*args).copy_to_host()


def test_states():
    states = create(1000, 12345, 70)
    assert states[0].item() == (14360313935234335770, 2418075521394766439)
    assert states[999].item() == (16456780441522007032, 13156086798050768839)
    assert create(2, -3)[1].item() == (10578320328983978712, 17516308551158654906)
    assert create(1, 1, 2**20 - 1)[0].item() == (11164979694525138374, 13853526527373201980)
    assert (create(3, 7, 2**60)[2:] == create(1, 7, 2**60 + 2)).all()
    assert create(0, 1).size == 0


@pytest.mark.parametrize("run", [draw, cuda.jit(draw)[1, 1]], ids=["host", "device"])
def test_samples(run):
    states, words, samples = create(6, 12345, 70), np.zeros(1, np.uint64), np.zeros(4)
    run(states, words, samples)
    assert words[0] == 6813993754688926759
    assert samples[:2].tolist() == SAMPLES[:2]
    np.testing.assert_allclose(samples[2:], SAMPLES[2:], 1e-6)
    assert states[5].item() == (8704395520727149417, 4338728791447987828)


def test_a_kernel_seeds_and_jumps():
    @cuda.jit
    def seed(states):
        i = cuda.grid(1)
        random.init_xoroshiro128p_state(states, i, -3)
        for _ in range(i):
            random.xoroshiro128p_jump(states, i)

    states = np.zeros(5, xoroshiro128p_dtype)
    seed[1, 5](states)
    assert (states == create(5, -3)).all()


def test_what_is_refused():
    with pytest.raises(errors.TypingError, match="array of xoroshiro128p_dtype"):
        cuda.jit(draw)[1, 1](np.zeros(6, "u8"), np.zeros(1, "u8"), np.zeros(4))
    with pytest.raises(TypeError, match="array of xoroshiro128p_dtype"):
        random.init_xoroshiro128p_states(cuda.device_array(4), 1)
    with pytest.raises(ValueError, match="subsequence_start"):
        create(1, 1, -1)


def draw_each(states, out):
    out[0] = random.xoroshiro128p_uniform_float32(states, 0)
    out[1] = random.xoroshiro128p_normal_float32(states, 1)
    out[2] = random.xoroshiro128p_normal_float64(states, 2)


@pytest.mark.parametrize("run", [draw_each, cuda.jit(draw_each)[1, 1]], ids=["host", "device"])
def test_the_ends_of_the_range(run):
    def samples(word):
        # A generator's next word is the sum of its two.
        states, out = np.array([((word - 1) % 2**64, 1)] * 3, xoroshiro128p_dtype), np.zeros(3)
        run(states, out)
        return out

    # A normal sample keeps the bits that it has in numba-cuda, where the uniform one is 1.
    assert samples(2**64 - 1).tolist() == [1 - 2**-24, 0, 0]
    assert samples(2**63)[0] == 0.5
    assert samples(0)[0] == 0
    assert np.isfinite(samples(0)).all()
