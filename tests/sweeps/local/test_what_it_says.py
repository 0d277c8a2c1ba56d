"""What `infx run` prints: each thing once, and nothing that misleads."""

import io
import re
from pathlib import Path

import pytest

from infx_actions.commands.run.progress import ProgressLines
from infx_actions.sweeps.local.folder import JobRecord
from infx_actions.sweeps.results.tables import point_table
from tests.measurements.evals.samples import benchmark, measurements
from tests.support.act_example import with_entry
from tests.sweeps.local.test_run import Box

ONE_JOB = ("--config-keys", "small", "--conc", "4")


@pytest.fixture
def box(tmp_path):
    return Box(tmp_path)


def test_a_first_run_of_one_point_has_nothing_to_warn_of(box):
    answers = [(each["status"], each["reason"]) for each in box.run(*ONE_JOB).json["answers"]]
    assert answers[0] == ("PASS", "1 of 1 planned point measured.")
    assert answers[2] == ("N/A", "There is no baseline: no earlier results were given or recorded.")
    assert answers[3] == ("N/A", "One point makes no curve.")


def test_repeats_give_one_line_and_one_warning(box):
    done = box.run(*ONE_JOB, "--repeats", 3, "--format", "table")
    [line] = re.findall(r".* conc 4 .*", done.stdout)
    assert line.endswith("3 times: 400.00 to 400.00")
    assert done.stderr.count("shows no GPU") <= 1


def test_a_warning_is_said_once_and_other_remarks_each_time():
    progress = ProgressLines(stream := io.StringIO())
    for text in ("warning: a", "passed", "warning: b") * 2:
        progress.remark(text)
    assert stream.getvalue().splitlines() == ["warning: a", "passed", "warning: b", "passed"]


def test_a_repeated_point_shows_its_middle_its_range_and_its_failures():
    rows = [benchmark(4, tput=t) | {"repeat": n} for n, t in enumerate((90, 0, 120, 100), 1)]
    repeated, single = point_table(measurements(*rows, benchmark(8))).rows
    assert (repeated[1], repeated[-1]) == ("100.00", "4 times, 1 failed: 90.00 to 120.00")
    assert single[-1] == "once"


@pytest.mark.parametrize(
    ("measuring", "said"),
    [(None, "0:00:57"), (56.5, "0:00:57"), (2, "0:00:02, after 0:00:55 of start-up")],
)
def test_the_start_up_is_not_shown_as_a_points_time(measuring, said):
    record = JobRecord("job", "key", True, 57, [], "job.log")
    ProgressLines(stream := io.StringIO()).ended(record, Path("job.log"), measuring)
    assert stream.getvalue() == f"  passed in {said}\n"


def test_a_change_without_any_eval_hears_that_once(box):
    box.repository.write(with_entry(box.repository, "small"))
    done = box.run("--dry-run")
    assert "No point qualifies for an eval" in done.stderr
    assert "[no-eval]" not in done.stderr


def test_comparing_a_runs_folder_gives_the_runs_own_verdict(box):
    before = box.output
    box.run("--config-keys", "small", "--conc", 4, 8)
    box.output = box.outside / "after"
    own = box.run(*ONE_JOB, "--baseline", before).json["comparison"]
    again = box.repository.infx("results", "compare", box.output, "--baseline", before).json
    assert (own["status"], again["status"]) == ("PASS", "PASS")
