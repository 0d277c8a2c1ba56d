import pytest

from tests.support.carry_world import CarryWorld
from tests.support.github_server import GitHubServer


@pytest.fixture
def world(tmp_path):
    with GitHubServer() as server:
        yield CarryWorld(tmp_path, server)
