"""`infx run`, with real launchers that are a few lines of shell."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import pytest

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running.time_limit import time_limit
from tests.jobs.dispatch.shaped import august
from tests.measurements.clients import samples
from tests.support.act_example import CHANGELOG, SMALL_CONFIG, with_entry
from tests.support.commands import clean_environment
from tests.support.repository import Repository

CONFIG = SMALL_CONFIG.replace("isl: 8192", "isl: 1024").replace("[4, 16]", "[16, 4, 8]")
LAUNCHER = "runners/launch_box.sh"
# OUTSIDE is a folder beside the checkout, through which a test steers and watches the launcher.
SCRIPT = """\
echo "$CONC" >>"$OUTSIDE/ran"
echo "serving at $CONC"
echo litter >server.log
[ ! -e "$OUTSIDE/hook" ] || . "$OUTSIDE/hook"
cat >"$RESULT_FILENAME.json" <<END
{"hw": "$RUNNER_TYPE", "model": "$MODEL", "conc": $CONC, "isl": $ISL, "osl": $OSL,
 "recipe_fingerprint": "$RECIPE_FINGERPRINT", "tput_per_gpu": ${CONC}00, "median_e2el": $CONC}
END
"""
FILES = {
    "configs/small-master.yaml": CONFIG,
    "configs/runners.yaml": "labels:\n  h200: [box_0]\nhardware: {}\n",
    "infx.yaml": "dispatch: {post-process: [], result-wait-seconds: 0}\n",
    CHANGELOG: "",
    LAUNCHER: SCRIPT,
}


class Box:
    def __init__(self, folder):
        self.outside, self.output = folder, folder / "out"
        self.repository = Repository.create(folder / "checkout", FILES)

    def run(self, *arguments, hook=""):
        (self.outside / "hook").write_text(hook)
        (self.outside / "ran").write_text("")
        arguments = (*arguments, "--output", self.output)
        return self.repository.infx("run", *arguments, env={"OUTSIDE": self.outside})

    @property
    def ran(self):
        return [int(conc) for conc in (self.outside / "ran").read_text().split()]

    @property
    def measured(self):
        return sorted(row["conc"] for row in json.loads((self.output / "agg_bmk.json").read_text()))


@pytest.fixture
def box(tmp_path):
    return Box(tmp_path)


def is_running(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    return status.exists() and status.read_text().rpartition(") ")[2][0] != "Z"


def test_a_run_goes_from_the_canary_to_a_report_and_leaves_the_checkout_clean(box):
    done = box.run("--config-keys", "small", hook='sleep 60 & echo $! >"$OUTSIDE/server"')
    assert (done.code, box.ran, box.measured) == (0, [4, 16, 8], [4, 8, 16])
    assert "[3/3] wren fp8 h200 vllm 1k1k TP2 c8" in done.stderr
    assert "3 of 3 planned" in (box.output / "report.html").read_text()
    assert json.loads((box.output / "agg_eval_all.json").read_text()) == []
    assert "serving at 4" in next(box.output.glob("logs/*_conc4_*.log")).read_text()
    assert len(list(box.output.glob("logs/server_logs_*/server.log"))) == 3
    assert box.repository.git("status", "--porcelain", "--ignored") == ""
    assert not is_running(box.outside / "server")


def test_a_failed_canary_stops_the_run_and_shows_its_last_output(box):
    done = box.run("--config-keys", "small", hook="echo out of memory; exit 1")
    assert (done.code, box.ran, box.measured) == (1, [4], [])
    assert "| out of memory" in done.stderr
    assert "missing-result" not in done.stderr
    assert "3 missing" in done.json["answers"][0]["reason"]
    again = box.run("--config-keys", "small", "--format", "table", hook="exit 1")
    assert "0 of 3 jobs passed, and 2 did not start." in again.stdout


def test_a_run_in_which_every_job_started_names_its_missing_point(box):
    done = box.run("--config-keys", "small", hook='[ "$CONC" != 16 ] || exit 1')
    assert "conc 16` has no result" in done.stderr


def test_a_run_says_when_it_has_no_eval_unless_none_was_wanted(box):
    def is_said(*flags):
        done = box.run("--config-keys", "small", "--dry-run", *flags)
        assert done.code == 0
        return "No point qualifies for an eval" in done.stderr

    assert is_said()
    assert not is_said("--no-evals")
    box.repository.write({"configs/small-master.yaml": SMALL_CONFIG})
    assert not is_said()
    assert not is_said("--evals-only")


def test_a_second_run_does_only_what_is_left_and_what_has_changed(box):
    assert box.run("--config-keys", "small", hook='[ "$CONC" != 16 ] || exit 1').code == 1
    assert (box.ran, box.measured) == ([4, 16, 8], [4, 8])
    box.repository.write({"configs/small-master.yaml": CONFIG.replace("4, 8]", "4, 8, 32]")})
    assert box.run("--config-keys", "small").code == 0
    assert (box.ran, box.measured) == ([16, 32], [4, 8, 16, 32])
    box.repository.write({LAUNCHER: f"# another flag\n{SCRIPT}"})
    box.run("--config-keys", "small", "--conc", "4")
    assert (box.ran, box.measured) == ([4], [4])
    assert len(list(box.output.glob("earlier/*/bmk_*"))) == 4
    box.run("--config-keys", "small", "--conc", "4", "--fresh")
    assert box.ran == [4]


def test_without_keys_it_runs_the_working_trees_change(box):
    first = box.run()
    assert (first.code, box.ran) == (0, [4, 16, 8]), "a first commit is a change too"
    box.repository.commit({"README.md": "words"})
    assert "--config-keys: small" in box.run().stderr
    box.repository.write(
        {
            "configs/other-master.yaml": CONFIG.replace("small:", "other:").replace(
                "[16, 4, 8]", "[2]"
            )
        }
    )
    box.run()
    assert box.ran == [2]
    box.repository.write(with_entry(box.repository, "small"))
    box.run("--max-conc", "8")
    assert box.ran == [4, 8]


def test_ctrl_c_stops_the_launchers_children_and_keeps_what_is_finished(box):
    hook = """[ "$CONC" = 4 ] && return
        sleep 60 & echo $! >"$OUTSIDE/new"; mv "$OUTSIDE/new" "$OUTSIDE/server"; wait"""
    (box.outside / "hook").write_text(hook)
    command = [sys.executable, "-m", "infx_actions.run", "--config-keys", "small"]
    environment = clean_environment(OUTSIDE=box.outside)
    with subprocess.Popen(
        command, cwd=box.repository.root, env=environment, stdout=PIPE, stderr=PIPE
    ) as run:
        while not (box.outside / "server").exists():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        printed, said = run.communicate()
    box.output = Path(json.loads(printed)["output"])
    assert b"stopped after" in said
    assert (run.returncode, box.measured) == (130, [4])
    assert not is_running(box.outside / "server")
    assert box.repository.git("status", "--porcelain") == ""
    assert box.run("--config-keys", "small").code == 0
    assert box.ran == [16, 8]


def test_a_job_is_stopped_at_its_time_limit():
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(InfxError, match="timeout-minutes"), time_limit(0.001):
            time.sleep(60)
    finally:
        signal.signal(signal.SIGTERM, before)


@pytest.mark.parametrize(("flags", "called"), [((), False), (("--clean-up",), True)])
def test_containers_are_removed_only_when_asked(box, flags, called):
    box.repository.commit(august("box") | {"infx.yaml": "dispatch: {remove-containers: true}"})
    Repository(box.outside).write({"bin/docker": f"#!/bin/sh\ntouch '{box.outside}/docker'\n"})
    (box.outside / "bin/docker").chmod(0o755)
    environment = {"PATH": f"{box.outside}/bin:{os.environ['PATH']}", "GITHUB_ACTIONS": "true"}
    done = box.repository.infx(
        "run", "--config-keys", "small", "--conc", "4", *flags, env=environment
    )
    assert (done.code, (box.outside / "docker").exists()) == (0, called)
    assert list(Path(done.json["output"]).glob("logs/power_audit_*/gpu_metrics.csv"))


def test_the_example_is_evaluated_and_a_low_score_fails_its_job(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init")
    repository.commit({"configs/small-master.yaml": SMALL_CONFIG})
    arguments = ("run", "--config-keys", "small", "--conc", "16", "--output", tmp_path / "out")
    assert repository.infx(*arguments).code == 0
    assert [
        row["task"] for row in json.loads((tmp_path / "out/agg_eval_all.json").read_text())
    ] == ["gsm8k"]
    repository.write({"utils/evals/thresholds.yaml": "default:\n  gsm8k: 0.99\n"})
    jobs = repository.infx(*arguments).json["jobs"].values()
    assert sorted(job["passed"] for job in jobs) == [False, True]
    [error] = (job["error"] for job in jobs if job["error"])
    assert "below-threshold" in error
    assert "staging" not in error


def test_a_folder_that_is_not_a_runs_is_left_alone(box):
    Repository(box.output).write({"logs/mine.txt": "mine"})
    done = box.run("--config-keys", "small")
    assert (done.code, box.ran) == (2, [])
    assert [path.name for path in box.output.rglob("*")] == ["logs", "mine.txt"]


def test_a_slower_run_names_its_curve_and_loss_against_a_folder_or_the_history(box):
    box.run("--config-keys", "small")
    before = box.output.rename(box.outside / "before")
    box.repository.write({LAUNCHER: SCRIPT.replace("${CONC}00", "$((CONC * 90))")})
    done = box.run("--config-keys", "small", "--baseline", before, "--format", "table")
    assert "Total throughput -10.0% ±" in done.stdout
    box.repository.git("init", "--bare", str(box.outside / "origin"))
    box.repository.git("remote", "add", "origin", str(box.outside / "origin"))
    assert box.repository.infx("history", "import", before).json["added"] == 3
    [curve] = box.run("--config-keys", "small").json["comparison"]["curves"]
    assert curve["direction"] == "worse"
    assert curve["baseline"]["date"] == json.loads((before / "run.json").read_text())["date"]


def test_a_run_is_not_its_own_baseline(box):
    box.output.mkdir()
    done = box.run("--config-keys", "small", "--baseline", box.output)
    assert (done.code, box.ran) == (2, [])
    assert "its own baseline" in done.stderr


def test_a_plain_repository_keeps_the_clients_file_beside_its_row(box):
    written = json.dumps(samples.vllm(failed=0, total_input_tokens=8 * 1024))
    launcher = f"""echo '{written}' >"$RESULT_FILENAME.json" """
    box.repository.write({"infx.yaml": "profile: plain\n", LAUNCHER: launcher})
    assert box.run("--config-keys", "small", "--conc", "4").code == 0
    [kept] = box.output.glob("logs/client_*/*.json")
    assert (kept.read_text().strip(), box.measured) == (written, [4])
