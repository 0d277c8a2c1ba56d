"""`infx history page`."""

import json
import re

import pytest

from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.sweeps.trend.curves import curve_trends
from tests.measurements.compare.test_compare import SETTINGS
from tests.measurements.evals.samples import measurements
from tests.support.repository import Repository
from tests.sweeps.nightly.test_nights import rows


def trend_of(*runs):
    history = Baseline({})
    for day, own in enumerate(runs, 1):
        history.add(Origin(f"2026-03-{day:02}T00:00:00Z"), measurements(*own))
    (trend,) = curve_trends(history, compare_settings(SETTINGS))
    return trend


def test_a_lasting_fall_is_a_step_and_one_bad_night_is_none():
    trend = trend_of(*map(rows, [1, 1, 1, 0.7, 1, 1, 1, 1, 0.9, 0.9, 0.9]))
    (step,) = trend.steps
    assert (step.before.date[8:10], step.origin.date[8:10], step.moved) == ("08", "09", 3)
    assert step.change == pytest.approx(-0.1)


def test_points_that_come_and_go_do_not_move_the_curve():
    trend = trend_of(rows(2)[:1], rows(2)[:2], rows(2), rows(1)[1:], rows(1)[2:])
    assert list(trend.middle.values()) == pytest.approx([2, 2, 2, 1, 1])


def test_the_page_links_steps_to_commits_and_keeps_labels_and_logins_out(tmp_path):
    repository = Repository.create(tmp_path, {"infx.yaml": "profile: plain\n"})
    assert "holds no measurement" in repository.infx("history", "page").stderr
    commits = []
    for day, speed in enumerate([1, 0.8], 1):
        commits.append(repository.commit())
        repository.write({"rows.json": json.dumps(rows(speed, 2, "<script>wren"))})
        dated = ("--date", f"2026-03-0{day}", "--commit", "HEAD")
        assert repository.infx("history", "import", "rows.json", *dated).code == 0
    repository.git(
        "remote", "add", "origin", "https://me:secret@git.example.invalid/team/engine.git"
    )
    repository.git("update-ref", "refs/remotes/origin/infx-history", "infx-history")
    done = repository.infx("history", "page", "--output", "site/index.html")
    assert (done.code, done.json["steps"]) == (0, 1)
    page = repository.read("site/index.html")
    compared = "https://git.example.invalid/team/engine/compare/{}...{}".format(*commits)
    assert set(re.findall(r'(?:href|src)="([^#][^"]*)"', page)) == {compared}
    assert "<script" not in page
    ranking = page.partition('id="ranking"')[2]
    assert ("1,280" in ranking, "1,600" in ranking) == (True, False)
