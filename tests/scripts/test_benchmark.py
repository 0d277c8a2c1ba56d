"""That the benchmark measures the right work. How long the work takes is no test's business."""

import json
import subprocess
import sys

import pytest

from infx_actions import api
from infx_actions.core.project import local_project
from infx_actions.planning.configs.fleet import Fleet
from scripts.benchmark.cases import build_cases
from scripts.benchmark.measure import TimedCommand, measure
from tests.support.commands import ROOT, clean_environment


def test_the_scaled_copy_has_ten_times_the_rows_and_a_real_change(tmp_path):
    build_cases(Fleet(local_project(ROOT)), tmp_path)
    small, large = (api.expand(api.load(tmp_path / size)) for size in ("1", "10"))
    assert len(large) == 10 * len(small)
    plan = api.plan(tmp_path / "10", base_ref="base", head_ref="entries-1")
    assert len(plan["changelog_metadata"]["entries"]) == 1
    assert '"next-' in str(plan).replace("'", '"')


def test_a_command_that_fails_is_not_timed(tmp_path):
    with pytest.raises(api.InfxError, match="boom"):
        measure(
            [TimedCommand("broken", tmp_path, ["-c", "raise SystemExit('boom')"])],
            1,
            clean_environment(),
        )


def test_each_command_is_reported_against_the_yardstick():
    command = [sys.executable, "-m", "scripts.benchmark", "--rounds", "1"]
    printed = subprocess.check_output(command, cwd=ROOT, env=clean_environment())
    yardstick, *others = json.loads(printed)
    assert (yardstick["command"], yardstick["yardsticks"]) == ("yardstick", 1)
    assert [row["command"].split()[0] for row in others] == [
        "matrix",
        "plan,",
        "changelog",
        "plan,",
        "lint,",
    ]
