"""Which runs of the history are a change's baseline, in real repositories."""

import json

import pytest

from infx_actions.core.project import local_project
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.compare.judge import CurveScope, compare
from infx_actions.measurements.history.files import HistoryEntry, HistoryFile
from infx_actions.planning.gate.decision import Decision
from infx_actions.sweeps.recording.rows import kept_rows
from infx_actions.sweeps.results.baselines import load_baseline
from tests.measurements.compare.test_compare import curve
from tests.measurements.evals.samples import eval_scores, measurements, metadata
from tests.measurements.history.test_history import BRANCH, branch_of, clone_of, recorded
from tests.support.repository import Repository


@pytest.fixture
def main(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    repository = Repository.create(tmp_path / "origin", {"README.md": "words"})
    monkeypatch.chdir(repository.root)
    return repository


def record(repository, day, speed, commit="", year=2020):
    origin = Origin(f"{year}-01-{day:02}T00:00:00Z", commit, day)
    rows = [*map(HistoryEntry, curve(tput_per_gpu=speed))]
    branch_of(repository).append([HistoryFile(origin, rows)])


def merge(repository, day, speed, year=2020):
    commit = repository.commit({f"{year}-{day}.txt": "x"})
    record(repository, day, speed, commit, year)
    return commit


def level(decision=None, findings=None):
    """The baseline's throughput, as a multiple of the usual curve's."""
    project = local_project()
    baseline = load_baseline(project, None, [] if findings is None else findings, 0, decision)
    [found] = compare(
        measurements(*curve()), [], baseline, project.settings, CurveScope.PART
    ).curves
    return round(1 / (1 + found.moves[0].change), 3) if found.moves else None


def test_a_gain_on_main_after_the_branch_was_made_is_not_its_baseline(main):
    merge(main, 1, 1)
    main.git("branch", "change")
    merge(main, 2, 2)
    assert level() == 2
    main.git("switch", "-q", "change")
    assert level(findings=(findings := [])) == 1
    assert "leaves out 1 run" in findings[0].message


def test_a_run_with_no_commit_counts_until_the_branch_parted(main):
    main.git("branch", "change")
    record(main, 1, 1)
    record(main, 9, 2)
    main.write({"later.txt": "x"})
    main.git("add", ".")
    main.git("commit", "-qm", "Later")
    date = main.git("log", "-1", "--format=%cs")
    branch_of(main).append(
        [HistoryFile(Origin(f"{date}T23:59:59Z"), [*map(HistoryEntry, curve(tput_per_gpu=3))])]
    )
    assert level() == 3
    main.git("switch", "-q", "change")
    assert level() == 2


def test_a_shallow_checkout_of_main_finds_the_ancestors_of_the_swept_commit(main, monkeypatch):
    merge(main, 1, 1)
    main.git("switch", "-qc", "change")
    head = main.commit({"change.txt": "x"})
    main.git("switch", "-q", "main")
    merge(main, 2, 2)
    monkeypatch.chdir(clone_of(main).root)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert level(Decision(True, "", head_sha=head)) == 1
    assert level(Decision(True, "", head_sha="f" * 40)) == 2


def test_a_shallow_clone_counts_what_lies_beyond_its_cut_by_date(main, monkeypatch):
    merge(main, 1, 2)
    main.commit({"tip.txt": "x"})
    clone = clone_of(main)
    branch_of(clone).fetch()
    monkeypatch.chdir(clone.root)
    assert level() == 2


def test_a_reverted_merge_is_no_baseline_until_the_revert_is_reverted(main):
    merge(main, 1, 1)
    main.git("revert", "--no-edit", merge(main, 2, 2))
    assert level() == 1
    main.git("revert", "--no-edit", "HEAD")
    assert level() == 2


@pytest.mark.parametrize("speed", [0.8, 1.25])
@pytest.mark.parametrize("has_own_run", [True, False], ids=["merges", "nights"])
def test_later_runs_that_had_a_reverted_change_are_no_baseline(main, speed, has_own_run):
    for day in (1, 2, 3):
        merge(main, day, 1)
    change = merge(main, 4, speed) if has_own_run else main.commit({"engine.txt": "x"})
    merge(main, 5, speed)
    merge(main, 6, speed)
    assert level() == speed
    main.git("revert", "--no-edit", change)
    assert level(findings=(findings := [])) == 1
    assert f"leaves out {9 if has_own_run else 6} results" in findings[0].message
    merge(main, 7, 2)
    merge(main, 8, 2)
    assert level() == 2


def test_the_revert_of_a_change_that_moved_nothing_costs_no_later_run(main):
    merge(main, 1, 1)
    typo = merge(main, 2, 1)
    merge(main, 3, 2)
    merge(main, 4, 2)
    main.git("revert", "--no-edit", typo)
    assert level() == 2


def merge_rows(repository, day, rows):
    origin = Origin(f"2020-01-{day:02}T00:00:00Z", repository.commit({f"{day}.txt": "x"}), day)
    branch_of(repository).append([HistoryFile(origin, [*map(HistoryEntry, rows)])])


@pytest.mark.parametrize(
    ("before", "with_it", "expected"),
    [
        ([], [curve(tput_per_gpu=2)], 2),
        ([curve()], [curve(median_ttft=1.3), *[curve(tput_per_gpu=2)] * 2], 2),
        ([curve() + curve(8)], [curve(8), curve(tput_per_gpu=0.8)], 1),
        ([curve()], [curve(8), [row | {"image": "a/b:new"} for row in curve(tput_per_gpu=2)]], 2),
    ],
    ids=["older than the history", "a blip", "measured later", "another change"],
)
def test_what_a_reverted_commit_is_blamed_for(main, before, with_it, expected):
    for rows in before:
        merge_rows(main, 1, rows)
    commit = main.commit({"engine.txt": "x"})
    for day, rows in enumerate(with_it, 2):
        merge_rows(main, day, rows)
    main.git("revert", "--no-edit", commit)
    assert level() == expected


def test_a_run_after_a_merged_revert_counts_though_a_side_branch_lacked_the_revert(main):
    merge(main, 1, 1)
    change = merge(main, 2, 0.5)
    main.git("switch", "-qc", "side")
    main.commit({"side.txt": "x"})
    main.git("switch", "-q", "main")
    main.git("revert", "--no-edit", change)
    main.git("merge", "--no-edit", "side")
    merge(main, 3, 2)
    assert level() == 2


def test_a_run_dated_in_the_future_is_neither_used_nor_imported(main):
    merge(main, 1, 0.5, year=2962)
    merge(main, 2, 1)
    assert level() == 1
    main.write({"old.json": json.dumps(curve())})
    done = main.infx("history", "import", "old.json", "--date", "2962-01-01")
    assert (done.code, "in the future" in done.stderr) == (2, True)


def test_a_damaged_row_costs_only_itself_and_a_damaged_file_can_be_withdrawn(main):
    merge(main, 1, 2)
    main.git("switch", "-q", BRANCH)
    [path] = branch_of(main).paths()
    data = json.loads(main.read(path))
    data["results"][:2] = [7, {"row": {"hw": None}}]
    main.commit({path: json.dumps(data), "runs/cut.json": "{"})
    main.git("switch", "-q", "main")
    assert level(findings=(findings := [])) == 2
    assert [finding.level for finding in findings] == ["warning"] * 3
    assert main.infx("history", "withdraw", findings[-1].file).code == 0
    level(findings=(findings := []))
    assert len(findings) == 2


def test_a_withdrawn_run_stays_on_the_branch_and_is_never_read(main):
    merge(main, 1, 1)
    bad = merge(main, 2, 2)
    assert main.infx("history", "withdraw", bad[:8], "--dry-run").json["changed"]
    assert level() == 2
    assert main.infx("history", "withdraw", "2020-01-02", "--reason", "A fan broke.").code == 0
    record(main, 2, 2, bad)
    assert (level(), len(recorded(main))) == (1, 1)
    assert main.git("log", "--diff-filter=MD", "--format=%H", BRANCH) == ""
    assert not main.infx("history", "withdraw", "2").json["changed"]
    assert main.infx("history", "list").json["withdrawn"] == [f"20200102T000000Z-{bad[:12]}-2"]
    assert main.infx("history", "withdraw", "3").code == 2
    refused = main.infx("history", "accept", "2")
    assert (refused.code, "is withdrawn" in refused.stderr) == (2, True)


def test_an_accepted_run_is_the_new_level_at_once(main):
    for day, speed in enumerate((1, 1, 1, 0.8), 1):
        record(main, day, speed)
    assert level() == 1
    assert main.infx("history", "accept", "4").code == 0
    assert level() == 0.8


def test_an_eval_on_part_of_its_samples_is_not_recorded():
    rows = [metadata(task="gsm8k", score=0.9, n_eff=n, n_total=1319) for n in (50, 1319)]
    assert [score.samples for score in kept_rows(eval_scores(*rows), [])] == [1319]
