import pytest

from tests.support.act import Pipeline, Tools
from tests.support.act_example import example_repository
from tests.support.act_statuses import Statuses
from tests.support.github_parser import GitHubParser


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    return Tools(tmp_path_factory.mktemp("act-tools"))


@pytest.fixture
def pipeline(tools, server, tmp_path):
    return Pipeline(example_repository(tmp_path / "origin"), server, tools, tmp_path)


@pytest.fixture(scope="session")
def parser():
    with GitHubParser() as parser:
        yield parser


@pytest.fixture
def statuses(pipeline, parser):
    return Statuses(pipeline, parser)
