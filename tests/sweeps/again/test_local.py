"""`infx run --repeats`, `--against`, and the suspects of `--baseline`."""

import pytest

from tests.support.act_example import SMALL_CONFIG
from tests.sweeps.again.machine import CONFIGS, SPEED, Bench

DRIFT = "speed *= 0.99 ** count"


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def status(done):
    return done.json["comparison"]["status"]


def test_repeats_are_whole_passes_and_resume(bench):
    done = bench.run("--repeats", "3")
    assert (done.code, [conc for _, conc in bench.log]) == (0, [4, 16] * 3)
    repeats = sorted((row["conc"], row.get("repeat", 1)) for row in bench.rows)
    assert repeats == [(conc, repeat) for conc in (4, 16) for repeat in (1, 2, 3)]
    assert done.json["findings"] == []

    assert (bench.run("--repeats", "4").code, len(bench.log), len(bench.rows)) == (0, 2, 8)
    assert (bench.run().code, bench.log, len(bench.rows)) == (0, [], 2)


def test_a_repeat_that_fails_fails_the_run(bench):
    done = bench.run("--repeats", "3", "--conc", "4", steer="if count == 1: exit(1)")
    assert (done.code, len(bench.log)) == (1, 2)
    assert "failed-again" in done.stderr


def test_turns_tell_a_loss_from_a_drift_and_leave_the_checkout_alone(bench):
    git = bench.repository.git
    bench.edit(SPEED, "0.96\n")
    index = (bench.repository.root / ".git/index").read_bytes()
    done = bench.run("--against", "main", "--conc", "4", steer=DRIFT)
    assert (done.code, status(done)) == (1, "FAIL")
    assert [speed for speed, _ in bench.log] == [1, 0.96, 0.96, 1, 0.96, 1, 1, 0.96]
    assert [row["repeat"] for row in bench.rows] == [1, 2, 3, 4]
    assert "Pair 4, main" in done.stderr
    assert (bench.repository.root / ".git/index").read_bytes() == index
    assert git("status", "--porcelain", "--ignored").split() == ["M", SPEED]
    assert not (bench.output / "logs/again/versions").exists()


def test_no_change_passes_in_two_pairs_and_is_never_resumed(bench):
    for _ in range(2):
        done = bench.run("--against", "main", steer=DRIFT)
        assert (done.code, status(done), len(bench.log)) == (0, "PASS", 8)
    assert all(record["passed"] for record in done.json["jobs"].values())
    assert all((bench.output / record["log"]).exists() for record in done.json["jobs"].values())
    assert (bench.run().code, len(bench.log), len(bench.rows)) == (0, 2, 2)


def test_a_machine_too_noisy_to_tell_is_a_warning_at_the_cap(bench):
    noise = "speed *= [1, 0.8, 0.9, 0.6, 0.7, 0.95][count]"
    done = bench.run("--against", "main", "--conc", "4", "--repeats", "3", steer=noise)
    assert (done.code, status(done), len(bench.log)) == (1, "WARN", 6)


def test_an_edit_during_the_turns_does_not_enter_them(bench):
    edit = f"open({str(bench.repository.root / SPEED)!r}, 'w').write('0.5')"
    assert status(bench.run("--against", "main", "--conc", "4", steer=edit)) == "PASS"


def test_the_base_runs_its_own_config_and_a_new_param_hides_no_loss(bench):
    bench.edit(CONFIGS, SMALL_CONFIG.replace("tp: 2,", "tp: 2, params: {eager: true},"))
    slower = "speed *= 0.9 if 'eager' in str(env).lower() else 1"
    done = bench.run("--against", "main", "--conc", "4", steer=slower)
    assert (done.code, status(done)) == (1, "FAIL")


@pytest.mark.parametrize(("speed", "ended"), [(1, (0, "PASS", 4)), (0.3, (1, "FAIL", 6))])
def test_a_new_layout_answers_to_the_frontier_of_the_one_that_it_replaces(bench, speed, ended):
    bench.edit(CONFIGS, SMALL_CONFIG.replace("tp: 2", "tp: 4"))
    done = bench.run("--against", "main", steer=f"speed *= {speed} if env['TP'] == '4' else 1")
    assert (done.code, status(done), len(bench.log)) == ended
    assert "no-partner" in done.stderr
    assert {row["tp"] for row in bench.rows} == {4}


@pytest.mark.parametrize(
    ("before", "after"), [((2, 8), (4,)), ((8, 2), (4,)), ((2, 8), (2, 4))], ids=str
)
def test_the_fastest_layout_is_not_replaced_unseen(bench, before, after):
    def with_layouts(sizes):
        line = "          - { tp: 2, conc-list: [4, 16] }\n"
        return SMALL_CONFIG.replace(line, "".join(line.replace("2", str(tp)) for tp in sizes))

    bench.repository.commit({CONFIGS: with_layouts(before)})
    bench.edit(CONFIGS, with_layouts(after))
    done = bench.run("--against", "main", steer="speed *= {'2': 1, '4': 0.9, '8': 2}[env['TP']]")
    assert (done.code, status(done)) == (1, "FAIL")


def test_a_new_curve_has_nothing_to_answer_to(bench):
    bench.edit(CONFIGS, SMALL_CONFIG.replace("fp8", "fp4"))
    done = bench.run("--against", "main")
    assert (done.code, status(done), len(bench.log)) == (0, "N/A", 2)


def test_a_point_that_crashes_is_no_pass_and_the_last_line_says_so(bench):
    bench.edit(SPEED, "1.001\n")
    crash = "if speed != 1 and conc == 16: exit(1)"
    done = bench.run("--against", "main", "--format", "table", steer=crash)
    assert (done.code, done.stdout.splitlines()[-1]) == (1, "❌ The sweep is incomplete")
    assert "Against baseline: WARN. Of 1 curve: 1 unchanged. That leaves out 1 pl" in done.stdout


def test_a_disturbed_turn_is_set_aside_and_counted(bench):
    bench.edit(SPEED, "0.96\n")
    done = bench.run("--against", "main", "--conc", "4", steer="speed /= 1 + (count in (0, 2))")
    assert (done.code, status(done)) == (1, "FAIL")
    assert "worse after 7 pairs: total throughput -4.0%" in done.stderr
    assert "without 2 disturbed turns" in done.stderr


def test_a_base_that_fails_is_named_and_passes_nothing(bench):
    bench.edit(SPEED, "2\n")
    done = bench.run("--against", "main", "--conc", "4", steer="if speed != 2: exit(1)")
    assert (done.code, status(done), len(bench.log)) == (1, "N/A", 2)
    assert "failed for main" in done.stderr


def test_the_base_has_the_submodule_that_it_pins(bench, tmp_path):
    repository = bench.repository
    engine = type(repository).create(tmp_path / "engine", {"speed.txt": "1.0\n"})
    repository.git("rm", "-rq", "engine")
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", engine.root, "engine")
    repository.commit()
    bench.edit(SPEED, "0.5\n")
    bench.run("--against", "main", "--conc", "4", "--repeats", "1")
    assert [speed for speed, _ in bench.log] == [1, 0.5]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (("--against", "nowhere"), 3, "no commit of this clone"),
        (("--against", "main", "--baseline", "infx.yaml"), 2, "Give one"),
        (("--repeats", "0"), 2, "--repeats"),
    ],
)
def test_wrong_usage_measures_nothing(bench, arguments, code, words):
    done = bench.run(*arguments)
    assert (done.code, bench.log, bench.output.exists()) == (code, [], False)
    assert words in done.stderr


def test_a_suspect_of_the_baseline_is_confirmed_or_cleared(bench):
    before = bench.folder / "before"
    bench.run(output=before)
    done = bench.run("--baseline", before, steer="speed *= 0.5 if count < 2 else 1")
    assert (done.code, status(done)) == (0, "PASS")
    assert 2 < len(bench.log) <= 6

    bench.edit(SPEED, "0.5\n")
    done = bench.run("--baseline", before, "--fresh")
    assert (done.code, status(done)) == (1, "FAIL")
    done = bench.run("--baseline", before, "--repeats", "1")
    assert (done.code, status(done), bench.log) == (1, "WARN", [])
