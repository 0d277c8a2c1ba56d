import pytest

from tests.support.served import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
