import pytest

from tests.support.github_server import GitHubServer
from tests.support.reuse_world import World


@pytest.fixture
def empty_world(tmp_path):
    with GitHubServer() as server:
        yield World(server, tmp_path)


@pytest.fixture
def world(empty_world):
    """Pull request 7 names one config: seven benchmark points and two evals."""
    empty_world.open()
    return empty_world
