"""The built-in launcher under `infx run`, with the real aiperf and a small server of our own."""

import os
import signal
import time
from datetime import UTC, datetime, timedelta

import pytest

from infx_actions.jobs.serving.aiperf import Load
from infx_actions.jobs.serving.endpoint import Endpoint
from infx_actions.jobs.serving.points import measure_points
from infx_actions.jobs.serving.prompts import Traffic
from infx_actions.jobs.serving.servers import free_port, when_ready
from tests.support.commands import TIMEOUT_SECONDS, clean_environment

SECRET = "8675309123456"


def is_gone(start):
    try:
        os.kill(start["started"], 0)
    except ProcessLookupError:
        return True
    return False


def test_six_points_share_one_server_and_one_client_and_no_prompt(lab):
    lab.configure([1, 2, 3, 4, 5, 6], serve=lab.serve(f"key={SECRET}"))
    done = lab.run(OPENAI_API_KEY=SECRET)
    assert done.code == 0, done.stderr
    [start], [client] = lab.noted("started"), lab.calls("aiperf")
    assert is_gone(start) and start["conc"] is None
    for conc, row in zip(range(1, 7), lab.rows(), strict=True):
        assert (row["conc"], row["benchmark_outcome"]["completed"]) == (conc, 3 * conc)
        assert (row["total_input_tokens"], row["total_output_tokens"]) == (384 * conc, 24 * conc)
        assert row["provenance"]["engine_version"] == "1.2.3"
    assert len({job["key"] for job in done.json["jobs"].values()}) == 6
    requests = lab.noted("request")
    assert len(requests) == 21 * 4 and not any(each["cached"] for each in requests)
    assert {(e["request"]["temperature"], e["request"]["ignore_eos"]) for e in requests} == {
        (0, True)
    }
    assert SECRET not in client
    assert not any(SECRET.encode() in f.read_bytes() for f in lab.out.rglob("*") if f.is_file())
    logs = "".join(log.read_text() for log in lab.out.glob("logs/*.log"))
    assert "Point 5 of 6, c5: measuring, about 0:" in logs

    assert lab.run().code == 0 and len(lab.noted("started")) == 1
    lab.configure([1, 2, 3, 4, 5, 6], serve="exit 7")
    assert "Its status is 7" in lab.run().stderr and not lab.rows()


def test_a_point_that_kills_the_server_fails_alone(lab):
    dying = f"if mkdir {lab.folder}/once; then {lab.serve('die-at=3', 'delay=0.1')}; fi"
    lab.configure([1, 3, 4], serve=f"{dying}\n{lab.serve()}")
    done = lab.run()
    assert done.code == 1 and [row["conc"] for row in lab.rows()] == [1, 4]
    assert "died during this point" in done.stderr and "CUDA out of memory" in done.stderr
    assert len(lab.noted("started")) == 2


def test_a_point_that_hangs_has_its_own_time_limit(lab):
    loads = [Load(1, 2, time_limit_minutes=10), Load(3, 6, 0.01), Load(2, 4, 10)]
    with lab.running(lab.serve("hang-at=3", "delay=0.1")) as url:
        server = when_ready(Endpoint(url, "tiny"), None, 0)
        before = datetime.now(UTC)
        outcomes = measure_points(
            server, Traffic(64, 8), loads, clean_environment(**lab.env), print
        )
    assert outcomes.keys() == {0, 1} and "stopped after the 0.01 minutes" in str(outcomes[1])
    assert before < outcomes[0].start <= outcomes[0].end - timedelta(seconds=2 * 8 * 0.1)


def test_a_cancel_keeps_the_finished_points_and_stops_the_server(lab):
    lab.configure([1, 3], serve=lab.serve("hang-at=3", "delay=0.1"))
    with lab.run_in_background() as run:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while len(lab.noted("request")) < 7:
            assert run.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        run.send_signal(signal.SIGTERM)
        assert run.wait(TIMEOUT_SECONDS) == 130
    assert [row["conc"] for row in lab.rows()] == [1] and is_gone(*lab.noted("started"))


def test_requests_that_are_too_long_fail_with_the_servers_words(lab):
    lab.configure([1], serve=lab.serve("context=100"))
    assert "The request exceeds the context" in lab.run().stderr


def test_a_server_that_cannot_start_is_tried_once_and_says_why(lab):
    lab.configure(
        serve=f"echo start >>{lab.notes}; echo no such $MODEL on $WHERE; exit 3",
        env={"WHERE": "disk"},
    )
    done = lab.run("--no-canary")
    assert done.stderr.count("died before it was ready") == 2
    assert "| no such tiny on disk" in done.stderr and lab.notes.read_text() == "start\n"


def test_a_command_that_names_the_concurrency_is_started_for_each_point(lab):
    lab.configure(serve=f"echo $CONC >>{lab.notes}; exit 3")
    lab.run("--no-canary")
    assert lab.notes.read_text() == "1\n2\n"


def test_a_running_server_is_measured_again_on_a_resume(lab):
    port = free_port()
    lab.configure([1], url=f"http://127.0.0.1:{port}/v1/")
    tpots = []
    for delay in (0.01, 0.2):
        with lab.running(lab.serve(f"delay={delay}"), port):
            assert lab.run().code == 0
        tpots += [row["median_tpot"] for row in lab.rows()]
    assert len(lab.calls("aiperf")) == 2 and tpots[1] > 0.15 and tpots[0] != tpots[1]


def test_a_model_that_a_running_server_lacks_is_refused(lab):
    with lab.running(lab.serve("models=a,b")) as url:
        lab.configure(url=url)
        assert "Set the config's `model` to what it lists: `a` and `b`" in lab.run().stderr


def test_a_wrong_address_gives_the_cause(lab):
    lab.configure(url=f"http://127.0.0.1:{free_port()}")
    assert "does not answer: " in lab.run(STARTUP_SECONDS=0).stderr


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"params": {"max-num-seqs": [64, 256]}}, "`max-num-seqs` would label the results"),
        ({"params": {"request-rate": 0}}, "Give numbers above 0"),
        ({"params": {"shared-prefix": 128}}, "Make it shorter"),
        ({"params": {"prompts": "a", "trace": "b"}}, "Keep one"),
        ({"serve": "true"}, "With `url`, no server is started"),
        ({"url": "http://me:secret@localhost"}, "holds a login"),
        ({"url": "localhost:8000"}, "is no address of a server"),
    ],
)
def test_a_config_that_cannot_be_honoured_is_refused_with_its_line(lab, keys, cause):
    lab.configure(**{"url": "http://127.0.0.1:1"} | keys)
    done = lab.repository.infx("matrix", "check")
    [finding] = done.json["findings"]
    assert done.code == 1 and cause in finding["message"] and finding["line"] > 1


def test_request_rates_over_a_file_of_prompts_share_one_client(lab):
    lab.repository.write({"chat.jsonl": '{"text": "Say {{ hello }} to ${USER}"}\r\n\r\n'})
    params = {"prompts": "chat.jsonl", "request-rate": [20, 5], "requests-per-user": 1}
    lab.configure([12], serve=lab.serve(), params=params)
    done = lab.run()
    assert done.code == 0, done.stderr
    assert sorted(row["params"]["request-rate"] for row in lab.rows()) == [5, 20]
    assert len(lab.calls("aiperf")) == 1
    prompts = [each["request"]["messages"][0]["content"] for each in lab.noted("request")]
    assert all(prompt.endswith("\nSay {{ hello }} to ${USER}") for prompt in prompts)
    assert len(set(prompts)) == len(prompts)
