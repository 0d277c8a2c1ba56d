"""The endpoint launcher with nothing pretended: llama.cpp, aiperf and lm-eval, on loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import yaml

from tests.support.commands import ROOT, TIMEOUT_SECONDS, clean_environment, need
from tests.support.repository import Repository

CACHE = ROOT / ".ci/cache"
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


@contextmanager
def running(command, log, **options):
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, **options) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


def server(port, log):
    program, model = CACHE / "llama.cpp/bin/llama-server", CACHE / "model/model.gguf"
    options = f"--host 127.0.0.1 --port {port} --parallel 4 --ctx-size 1024 --threads 1"
    options += " --alias smol --api-key sesame"
    return running([program, "--model", model, *options.split()], log)


def new_repository(folder, port):
    """What `init` writes, with the edits that a user would make, and a load that a CPU can bear."""
    repository = Repository.create(folder)
    assert repository.infx("init", "--launcher", "endpoint").code == 0
    configs = yaml.safe_load(repository.read("configs/main-master.yaml"))
    load = {"isl": 48, "osl": 8, "search-space": [{"tp": 1, "conc-list": [1, 2, 3]}]}
    configs["my-model-endpoint"] |= {
        "model": "smol",
        "params": {"requests-per-user": 2},
        "scenarios": {"fixed-seq-len": [load]},
    }
    settings = yaml.safe_load(repository.read("infx.yaml"))
    settings["dispatch"]["variables"] = {
        "BASE_URL": f"http://127.0.0.1:{port}/v1",
        "TOKENIZER": str(CACHE / "model"),
        "EVAL_TASKS": "capitals.yaml",
    }
    settings["matrix"] = {"eval-lengths": [[48, 8]], "eval-min-conc": 3}
    repository.write(
        {
            "configs/main-master.yaml": yaml.safe_dump(configs),
            "infx.yaml": yaml.safe_dump(settings),
            "capitals.yaml": yaml.safe_dump(TASK),
            "questions.jsonl": "\n".join(map(json.dumps, QUESTIONS)),
        }
    )
    return repository


def wait_until(condition, sweep):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert sweep.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)


def test_a_sweep_outlives_its_server_and_resumes_to_a_report(tmp_path):
    need((CACHE / "model/installed").exists(), "a real server; run .ci/install-server")
    need((CACHE / "lm-eval/installed").exists(), "lm-eval; run .ci/install-lm-eval")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    repository, out = new_repository(tmp_path / "repository", port), tmp_path / "out"
    tools = f"{CACHE}/aiperf/bin:{CACHE}/lm-eval/bin:{clean_environment()['PATH']}"
    environment = clean_environment(PATH=tools, OPENAI_API_KEY="sesame", HF_HOME=tmp_path / "hf")
    # Under HF_HUB_OFFLINE, aiperf takes no tokenizer from a folder. So the hub is on loopback too.
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_DATASETS_OFFLINE": "1"}
    command = [sys.executable, "-m", "infx_actions", "run", "--config-keys", "my-model-*"]
    server_log, sweep_log = tmp_path / "server.log", tmp_path / "sweep.log"

    def sweep(*options):
        words = [*command, "--output", out, *options]
        return running(words, sweep_log, cwd=repository.root, env=environment)

    def requests_begun():
        return server_log.read_text().count("processing task")

    def rows():
        return json.loads((out / "agg_bmk.json").read_bytes())

    with server(port, server_log) as llama, sweep("--fail-fast") as first:
        wait_until(lambda: len(list(out.glob("logs/*.log"))) == 3, first)
        earlier = requests_begun()
        wait_until(lambda: requests_begun() > earlier + 3, first)
        llama.kill()
        assert first.wait(TIMEOUT_SECONDS) == 1
    assert "died during the run" in sweep_log.read_text()
    finished = rows()
    assert len(finished) == 2

    with server(port, server_log), sweep() as second:
        assert second.wait(TIMEOUT_SECONDS) == 0, sweep_log.read_text()
    assert sorted(row["conc"] for row in rows()) == [1, 2, 3]
    assert all(row in rows() for row in finished)
    for row in rows():
        assert row["benchmark_outcome"] == {"completed": 2 * row["conc"], "failed": 0}
        assert row["total_output_tokens"] == 2 * row["conc"] * 8
        # A request is its first token and seven more, which holds only if the units agree.
        assert row["mean_e2el"] == pytest.approx(row["mean_ttft"] + 7 * row["mean_tpot"], rel=0.01)
    [score] = json.loads((out / "agg_eval_all.json").read_bytes())
    assert (score["task"], score["score"], score["conc"]) == ("capitals", 1, 3)
    assert "my-model" in (out / "report.html").read_text()
    assert not any(b"sesame" in file.read_bytes() for file in out.rglob("*") if file.is_file())
