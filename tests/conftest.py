import os
import shutil

import pytest

from tests.support import openapi
from tests.support.commands import NO_SHARED_DATA
from tests.support.github_server import GitHubServer


@pytest.fixture(scope="session", autouse=True)
def no_real_gpus(tmp_path_factory):
    """Jobs check their machine, and the tests' made-up fleets are not a developer's GPUs."""
    folder = tmp_path_factory.mktemp("no-gpus")
    for tool in filter(shutil.which, ("nvidia-smi", "amd-smi", "rocm-smi")):
        (folder / tool).symlink_to(shutil.which("false"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        yield


@pytest.fixture
def server():
    with GitHubServer() as server:
        yield server


def pytest_terminal_summary(terminalreporter, config):
    """Say what a run without the optional parts did not check."""
    if not openapi.in_use():
        terminalreporter.write_line(
            "Requests and replies were not checked against GitHub's API description. "
            ".ci/install-tools fetches it."
        )
    # .ci/check-fresh-clone runs these once it has put the data in place.
    skipped = terminalreporter.stats.get("skipped", ())
    lines = [f"{test.nodeid}\n" for test in skipped if NO_SHARED_DATA in str(test.longrepr[2])]
    if hasattr(config, "cache"):
        (config.cache.mkdir("skipped") / "for-data").write_text("".join(lines))
