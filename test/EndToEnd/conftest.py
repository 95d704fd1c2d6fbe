import pytest

pytest.register_assert_rewrite("harness")

from harness import Kjit  # noqa: E402


@pytest.fixture
def kjit(tmp_path):
    return Kjit(tmp_path)


@pytest.fixture(params=[0, 3], ids=["O0", "O3"])
def opt(request):
    """Runs a test at the level that is the oracle, and at the default."""
    return request.param
