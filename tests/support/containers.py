"""A machine whose `docker` and `lm_eval` only pretend, with a server that only answers."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.measurements.clients import samples
from tests.support.commands import ROOT, clean_environment
from tests.support.repository import Repository

STAND_IN = ROOT / "tests/jobs/launchers/stand_in.py"
RESULTS = {"vllm": samples.vllm(failed=0), "sglang": samples.sglang(errors=[""] * 8)}
SCORES = {
    "lm_eval_version": "0.4.13",
    "results": {"gsm8k": {"exact_match,strict-match": 0.5}},
    "n-samples": {"gsm8k": {"original": 1319, "effective": 1319}},
}


class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Machine(NamedTuple):
    server: ThreadingHTTPServer
    tools: Repository
    env: dict


@contextmanager
def pretend_machine(folder, engine):
    tools = Repository(folder / "tools")
    tools.write({"client.json": json.dumps(RESULTS[engine]), "scores.json": json.dumps(SCORES)})
    for name in ("docker", "lm_eval"):
        tools.write({name: f'#!/bin/sh\nexec "{sys.executable}" -IS "{STAND_IN}" {name} "$@"\n'})
        (tools.root / name).chmod(0o755)
    env = {"PATH": f"{tools.root}:{clean_environment()['PATH']}", "STAND_IN": tools.root}
    env |= {"HF_HOME": folder / "models", "RUNNER_TEMP": folder}
    with ThreadingHTTPServer(("127.0.0.1", 0), Health) as server:
        server.status = 200
        tools.write({"port": str(server.server_port)})
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield Machine(server, tools, env)
        finally:
            server.shutdown()
