"""What the endpoint launcher says of a wrong model or address, before it starts its client."""

import json
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.support.commands import ROOT, TIMEOUT_SECONDS, clean_environment

LAUNCHERS = ROOT / "examples/launchers"


@pytest.fixture
def launch(tmp_path):
    for script in ("common/runners/common.sh", "endpoint/runners/launch_endpoint.sh"):
        (tmp_path / (LAUNCHERS / script).name).symlink_to(LAUNCHERS / script)
    (tmp_path / "aiperf").write_text("#!/bin/sh\necho The client started. $* >&2; exit 1\n")
    (tmp_path / "aiperf").chmod(0o755)
    (tmp_path / "v1").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def launch(listed, path="", **variables):
        (tmp_path / "v1/models").write_text(json.dumps({"data": [{"id": n} for n in listed]}))
        environment = clean_environment(PATH=f"{tmp_path}:{clean_environment()['PATH']}")
        environment |= {"BASE_URL": f"http://127.0.0.1:{server.server_port}{path}"}
        environment |= {"MODEL": "acme/wren", "CONC": "1", "ISL": "8", "OSL": "8"}
        environment |= {"SCENARIO_TYPE": "fixed-seq-len", "STARTUP_SECONDS": "0"}
        environment |= dict.fromkeys(("IS_MULTINODE", "RUN_EVAL", "EVAL_ONLY"), "false")
        environment |= variables
        command = ["bash", tmp_path / "launch_endpoint.sh"]
        options = {"capture_output": True, "text": True, "timeout": TIMEOUT_SECONDS}
        return subprocess.run(command, env=environment, check=False, **options).stderr

    yield launch
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("listed", [["other", "acme/wren"], []])
def test_a_listed_model_is_measured_and_so_is_a_server_that_lists_none(launch, listed):
    assert "The client started." in launch(listed)


def test_a_model_that_the_server_lacks_is_refused_with_those_it_has(launch):
    said = launch(["acme/wren-7b", "other"])
    assert "one of: acme/wren-7b, other" in said
    assert "The client started." not in said


@pytest.mark.parametrize(
    ("variables", "tokenizer"),
    [
        ({}, "acme/wren"),
        ({"TOKENIZER": "acme/base"}, "acme/base"),
        ({"TOKENIZER": "acme/base", "PARAM_TOKENIZER": "acme/own"}, "acme/own"),
    ],
)
def test_the_client_gets_the_tokenizer_and_its_failure_names_it(launch, variables, tokenizer):
    said = launch(["acme/wren"], **variables)
    assert f"--tokenizer {tokenizer} " in said
    assert f"the tokenizer `{tokenizer}`, set TOKENIZER" in said


def test_a_wrong_address_gives_the_cause(launch):
    assert "error: 404" in launch([], "/api")
