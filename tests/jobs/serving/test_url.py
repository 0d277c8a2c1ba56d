"""`infx run --url`."""

import json

import pytest

from tests.support.repository import Repository


def test_url_needs_no_file_and_a_second_run_is_compared_with_the_first(lab):
    empty = Repository(lab.folder / "empty")
    empty.root.mkdir()
    with lab.running(lab.serve("models=org/Tiny-1B")) as url:
        options = ("--url", url, "--conc", 2, "--osl", 8, "--shared-prefix", 256)
        first = empty.infx("run", *options, env=lab.env)
        assert first.code == 0, first.stderr
        second = empty.infx("run", *options, "--baseline", first.json["output"], env=lab.env)
    assert [path.name for path in empty.root.iterdir()] == ["infx-runs"]
    [row] = lab.rows(empty.root / first.json["output"])
    # Half of the usual prompt fits the server's context.
    assert (row["model"], row["infmax_model_prefix"], row["isl"]) == ("org/Tiny-1B", "tiny-1b", 512)
    assert second.json["comparison"]["curves"][0]["points"]
    # Only the first request of each run found no prefix, and the counters show the rest.
    assert [each["cached"] for each in lab.noted("request")].count(256) == 2 * 21
    [export] = (empty.root / first.json["output"]).glob("logs/client_*/*.json")
    assert json.loads(export.read_bytes())["total_usage_prompt_cache_read_tokens"]["avg"] > 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "lists `a` and `b`. Name the one to measure with --model"),
        (("--model", "a", "--config-keys", "x"), "--config-keys selects among configs"),
        (("--model", "a", "--request-rate", 0), "Give numbers above 0"),
    ],
)
def test_url_refuses_what_it_cannot_tell(lab, options, cause):
    with lab.running(lab.serve("models=a,b")) as url:
        done = lab.repository.infx("run", "--url", url, *options, env=lab.env)
    assert done.code == 2 and cause in done.stderr


def test_a_missing_aiperf_is_named_with_its_command(lab):
    done = lab.repository.infx("run", "--url", "127.0.0.1:1", env={"PATH": lab.folder})
    assert "Run: pipx install 'aiperf>=0.13'" in done.stderr


def test_a_goal_and_a_price_give_the_capacity_and_the_cost_of_a_running_server(lab):
    with lab.running(lab.serve()) as url:
        options = ("--url", url, "--osl", 8, "--goal", "p99_ttft<=600", "--dollars-per-gpu-hour", 2)
        planned = lab.repository.infx("run", *options, "--dry-run", env=lab.env)
        done = lab.repository.infx("run", *options, "--conc", 2, env=lab.env)
    assert planned.json["cost"]["dollars"] > 0
    assert '"conc": 256' in planned.stdout
    [answer] = done.json["deployments"]
    cost = 2 / 3600 / answer["output_tput_per_gpu"] * 1e6
    assert (answer["rank"], answer["capacity"]) == (1, 2)
    assert answer["dollars_per_million_output_tokens"] == pytest.approx(cost)


def test_a_wrong_path_is_named_as_a_cause_of_no_model(lab):
    with lab.running(lab.serve()) as url:
        done = lab.repository.infx("run", "--url", f"{url}/v2", env=lab.env)
    assert done.code == 2 and "/v2/v1/models lists no model. Correct --url" in done.stderr
