import pytest

from tests.support.github_server import GitHubServer
from tests.support.signoff_world import SignoffWorld


@pytest.fixture
def world(tmp_path):
    with GitHubServer() as server:
        yield SignoffWorld(server, tmp_path)


@pytest.fixture
def submitted(world):
    """Pull request 7 moves one config to a new image. It is swept, and reuse is asked for."""
    world.submit()
    return world
