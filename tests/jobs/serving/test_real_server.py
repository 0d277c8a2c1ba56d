"""The built-in launcher with nothing pretended: llama.cpp, aiperf and lm-eval, on loopback."""

import json
import os
import signal
import time

import pytest
import yaml

from tests.support.commands import TIMEOUT_SECONDS, need
from tests.support.served import CACHE

LLAMA = (
    f"exec {CACHE}/llama.cpp/bin/llama-server --model {CACHE}/model/model.gguf --port $PORT "
    "--parallel 3 --ctx-size 768 --threads 1 --alias tiny --api-key-file <(echo sesame)"
)
SMALL = {"isl": 48, "osl": 8}
TASK = {
    "task": "capitals",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "questions.jsonl"}},
    "test_split": "test",
    "doc_to_text": "What is the capital of {{country}}?",
    "doc_to_target": "city",
    "output_type": "generate_until",
    "generation_kwargs": {"until": ["\n"], "max_gen_toks": 12},
    "metric_list": [{"metric": "exact_match"}],
    "filter_list": [
        {
            "name": "strict-match",
            "filter": [
                {"function": "regex", "regex_pattern": r"is (\w+)"},
                {"function": "take_first"},
            ],
        }
    ],
}
QUESTIONS = [{"country": "France", "city": "Paris"}, {"country": "Italy", "city": "Rome"}]


@pytest.fixture(autouse=True)
def real_parts(lab):
    need((CACHE / "model/installed").exists(), "a real server; run .ci/install-server")
    lab.env |= {"OPENAI_API_KEY": "sesame", "HF_DATASETS_OFFLINE": "1"}


def configure(lab, concs, settings=(), **keys):
    load = SMALL | {"search-space": [{"tp": 1, "conc-list": concs}]}
    keys |= {"params": {"requests-per-user": 2}, "scenarios": {"fixed-seq-len": [load]}}
    lab.configure(settings=settings, **keys)


def assert_whole(row):
    requests = 2 * row["conc"]
    assert (row["benchmark_outcome"]["completed"], row["benchmark_outcome"]["failed"]) == (
        requests,
        0,
    )
    assert (row["total_input_tokens"], row["total_output_tokens"]) == (48 * requests, 8 * requests)
    # A request is its first token and seven more, which holds only if the units agree.
    assert row["mean_e2el"] == pytest.approx(row["mean_ttft"] + 7 * row["mean_tpot"], rel=0.01)


def test_a_curve_outlives_its_server_and_a_resume_fills_the_gap(lab):
    pids, log = lab.folder / "pids", lab.folder / "llama.log"
    log.touch()
    configure(lab, [1, 2, 3], serve=f"echo $$ >>{pids}; {LLAMA} >>{log} 2>&1")
    with lab.run_in_background() as run:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        # Two requests size the prompts, and three are the first point's.
        while log.read_text().count("processing task") < 2 + 3 + 1:
            assert run.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        os.kill(int(pids.read_text()), signal.SIGKILL)
        assert run.wait(TIMEOUT_SECONDS) == 1
    assert "died during this point. Signal 9" in (lab.folder / "run.log").read_text()
    finished = lab.rows()
    assert [row["conc"] for row in finished] == [1, 3] and len(pids.read_text().split()) == 2

    assert lab.run().code == 0
    assert [row["conc"] for row in lab.rows()] == [1, 2, 3]
    assert all(row in lab.rows() for row in finished)
    commit, report = lab.repository.git("rev-parse", "HEAD"), (lab.out / "report.html").read_text()
    for row in lab.rows():
        assert_whole(row)
        own = row["provenance"]
        assert (own["commit"], own["dirty"]) == (commit, False) and own["time"]
        assert all(own[fact] in report for fact in ("commit", "host", "engine_version"))
    assert not any(b"sesame" in f.read_bytes() for f in lab.out.glob("logs/**/*") if f.is_file())


def test_a_running_server_is_measured_and_scored(lab):
    need((CACHE / "lm-eval/installed").exists(), "lm-eval; run .ci/install-lm-eval")
    lab.add_tool("lm_eval", f'exec {CACHE}/lm-eval/bin/lm_eval "$@"')
    questions = "\n".join(map(json.dumps, QUESTIONS))
    lab.repository.write({"capitals.yaml": yaml.safe_dump(TASK), "questions.jsonl": questions})
    settings = {
        "dispatch": {"variables": {"EVAL_TASKS": "capitals.yaml"}},
        "matrix": {"eval-lengths": [[48, 8]], "eval-min-conc": 2},
    }
    with lab.running(LLAMA, key="sesame") as url:
        configure(lab, [2], settings, url=f"{url}/v1")
        done = lab.run()
    assert done.code == 0, done.stderr
    assert_whole(*lab.rows())
    [score] = json.loads((lab.out / "agg_eval_all.json").read_bytes())
    assert (score["task"], score["score"], score["conc"]) == ("capitals", 1, 2)
    assert not [call for call in lab.calls("") if "sesame" in call]


def test_url_gives_a_report(lab):
    options = ("--isl", 48, "--osl", 8, "--conc", 1, "--requests-per-user", 2, "--output", lab.out)
    with lab.running(LLAMA, key="sesame") as url:
        done = lab.repository.infx("run", "--url", url, *options, env=lab.env)
    assert done.code == 0, done.stderr
    assert_whole(*lab.rows())
    assert "tiny" in (lab.out / "report.html").read_text()


def test_one_command_goes_from_two_deployments_and_a_goal_to_a_ranked_priced_answer(lab):
    # Any machine meets this goal, so that the probes do not depend on how busy it is.
    item = {"tp": 1, "goals": ["p99_e2el<=600"], "conc-search": {"start": 1, "end": 2}}
    scenarios, starts = {"fixed-seq-len": [SMALL | {"search-space": [item]}]}, lab.folder / "starts"
    lab.configure(params={"requests-per-user": 2}, scenarios=scenarios)
    master = "configs/lab-master.yaml"
    tiny = yaml.safe_load((lab.repository.root / master).read_text())["tiny"]
    prices = {"cheap": 0.01, "dear": 100}
    configs = {
        name: tiny | {"runner": name, "serve": f"echo {name} >>{starts}; {LLAMA}"}
        for name in prices
    }
    runners = {
        "labels": {name: [f"{name}_0"] for name in prices},
        "hardware": {name: {"dollars-per-gpu-hour": price} for name, price in prices.items()},
    }
    files = {master: configs, "configs/runners.yaml": runners}
    lab.repository.commit({name: json.dumps(data) for name, data in files.items()})
    words = ("--config-keys", "dear", "--config-keys", "cheap", "--output", lab.out)
    done = lab.repository.infx("run", *words, env=lab.env)
    assert done.code == 0, done.stderr
    assert sorted(starts.read_text().split()) == ["cheap", "dear"]
    assert [row["conc"] for row in lab.rows()] == [1, 1, 2, 2]
    ranked = done.json["deployments"]
    assert [(each["config"], each["capacity"]) for each in ranked] == [("cheap", 2), ("dear", 2)]
    for each in ranked:
        tokens_an_hour = 3600 * each["output_tput_per_gpu"]
        dollars = prices[each["config"]] / tokens_an_hour * 1e6
        assert each["dollars_per_million_output_tokens"] == pytest.approx(dollars)
        assert each["joules_per_output_token"] is None
