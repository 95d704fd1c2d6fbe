import os

import pytest

# As the end-to-end tests do, whether or not the machine has a GPU.
os.environ.setdefault("KJIT_DEVICE", "cpu")


@pytest.fixture
def cupy():
    from neighbours import on_gpu

    return on_gpu("cupy")


@pytest.fixture
def torch():
    from neighbours import on_gpu

    return on_gpu("torch")


@pytest.fixture
def gpu_choices(monkeypatch):
    """The CPU device transforms the test's kernels as a GPU does."""
    monkeypatch.setenv("KJIT_GPU_CHOICES", "1")
