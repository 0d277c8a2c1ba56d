"""A repository whose one config the built-in launcher runs, with the real aiperf."""

import json
import shlex
import subprocess
import sys
from contextlib import contextmanager

import yaml

from infx_actions.jobs.serving.endpoint import Endpoint
from infx_actions.jobs.serving.servers import ServerCommand, free_port, started, when_ready
from tests.support.commands import ROOT, TIMEOUT_SECONDS, clean_environment, need
from tests.support.repository import Repository

CACHE = ROOT / ".ci/cache"
AIPERF = CACHE / "aiperf/bin/aiperf"
MODEL_SERVER = f"exec {shlex.join([sys.executable, str(ROOT / 'tests/support/model_server.py')])}"


class Lab:
    def __init__(self, folder):
        need((CACHE / "aiperf/installed").exists(), "aiperf; run .ci/install-server")
        self.folder, self.out, self.notes = folder, folder / "out", folder / "notes.jsonl"
        self.repository = Repository.create(folder / "repository")
        self.tools = Repository(folder / "tools")
        self.add_tool("aiperf", f'exec "{AIPERF}" "$@"')
        self.env = {"PATH": f"{self.tools.root}:{clean_environment()['PATH']}"}
        self.env |= {"HF_HOME": folder / "hf", "HF_HUB_OFFLINE": "1", "RUNNER_TEMP": folder}

    def add_tool(self, name, script):
        """A program on PATH that notes each of its command lines."""
        self.tools.write(
            {name: f'#!/bin/bash\necho "{name} $*" >>"{self.folder}/calls"\n{script}\n'}
        )
        (self.tools.root / name).chmod(0o755)

    def add_docker(self, *options):
        """A stand-in whose containers are the model server, and whose images have one digest."""
        script = f"""
            [[ $1 == image ]] && echo '["engine@sha256:{"a" * 64}"]'
            [[ $1 == run ]] || exit 0
            while [[ $1 != --port ]]; do shift; done
            PORT=$2
            {self.serve(*options)}"""
        self.add_tool("docker", script)

    def calls(self, start):
        file = self.folder / "calls"
        lines = file.read_text().splitlines() if file.exists() else []
        return [line for line in lines if line.startswith(start)]

    def serve(self, *options):
        return f"{MODEL_SERVER} $PORT {self.notes} {' '.join(options)}"

    @contextmanager
    def running(self, command, port=None, key=""):
        """The address of a server that the launcher does not start."""
        port = port or free_port()
        start = ServerCommand(["bash", "-c", command], clean_environment(PORT=port))
        with started(start, self.folder, self.folder / "server.log") as process:
            endpoint = Endpoint(f"http://127.0.0.1:{port}", key=key)
            yield when_ready(endpoint, process, TIMEOUT_SECONDS).endpoint.url

    def configure(self, concs=(1, 2), settings=(), **keys):
        load = {"isl": 128, "osl": 8, "search-space": [{"tp": 1, "conc-list": list(concs)}]}
        config = {
            "model": "tiny",
            "model-prefix": "tiny",
            "image": "engine:v1.0.1",
            "framework": "vllm",
            "precision": "bf16",
            "runner": "lab",
            "multinode": False,
            "params": {"requests-per-user": 3},
            "scenarios": {"fixed-seq-len": [load]},
        }
        files = {
            "configs/lab-master.yaml": {"tiny": config | keys},
            "configs/runners.yaml": {"labels": {"lab": ["lab_0"]}},
            "infx.yaml": {"profile": "plain", **dict(settings)},
        }
        files["utils/evals/thresholds.yaml"] = {"default": {}}
        self.repository.commit({name: yaml.safe_dump(data) for name, data in files.items()})

    def run(self, *options, **env):
        words = ("--config-keys", "tiny", "--output", self.out, *options)
        return self.repository.infx("run", *words, env=self.env | env)

    @contextmanager
    def run_in_background(self, *options, **env):
        command = [sys.executable, "-m", "infx_actions", "run", "--config-keys", "tiny"]
        with (
            (self.folder / "run.log").open("w") as log,
            subprocess.Popen(
                [*command, "--output", self.out, *options],
                cwd=self.repository.root,
                env=clean_environment(**self.env | env),
                stdout=log,
                stderr=log,
            ) as process,
        ):
            try:
                yield process
            finally:
                process.terminate()

    def rows(self, folder=None):
        rows = json.loads(((folder or self.out) / "agg_bmk.json").read_bytes())
        return sorted(rows, key=lambda row: row["conc"])

    def noted(self, kind):
        """What the model server noted: each `started`, or each `request`."""
        lines = self.notes.read_text().splitlines() if self.notes.exists() else []
        return [fact for fact in map(json.loads, lines) if kind in fact]
