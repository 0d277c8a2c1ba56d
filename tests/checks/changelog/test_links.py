import pytest

from infx_actions import api
from tests.support.fleets import CHANGELOG, OLD, PULLS, START, entry, log
from tests.support.repository import Repository


@pytest.mark.parametrize(
    ("ending", "cause"), [("7/changes", "has more after"), ("71", "is not this pull request's")]
)
def test_a_tab_of_the_right_pull_request_is_told_from_another_one(tmp_path, ending, cause):
    repository = Repository.create(tmp_path, START)
    repository.write({CHANGELOG: log(OLD, entry("alpha", link=f"{PULLS}/{ending}"))})
    (finding,) = (f for f in api.check(repository.root, pr_number=7) if f.rule == "pr-link")
    assert finding.level == "error"
    assert cause in finding.message
    assert f"`pr-link: {PULLS}/7`" in finding.message
