"""Time `infx evals collect` on generated artifacts, and fail if it breaks its budget.

usage: python scripts/benchmark_evals.py [--artifacts N] [--repeats N]

Every artifact holds a 28 KB result and its metadata, and is reconciled with a plan and written to
a step summary. Its sample files are named pipes, so a collector that opened one would never end.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from infx_actions.github.runner import SUMMARY_BYTES
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import assemble

MOST_MEGABYTES = 150
# Twice the artifacts take four times as long where time is quadratic.
MOST_GROWTH_ON_DOUBLING = 2.6
TIMEOUT_SECONDS = 300

SCORES = {
    f"exact_match{part},{name}": value
    for name in ("strict-match", "flexible-extract")
    for part, value in (("", 0.95), ("_stderr", 0.006))
}
RESULT = {
    "results": {"gsm8k": SCORES},
    "n-samples": {"gsm8k": {"original": 1319, "effective": 1319}},
    "lm_eval_version": "0.4.13",
    "chat_template": "{{ message }}\n" * 1850,
}
DEPLOYMENT = {"model": "example/Wren", "framework": "vllm", "precision": "fp8", "tp": 8, "ep": 1}
DEPLOYMENT |= {"isl": 8192, "osl": 1024}
PLANNED = {"model-prefix": "wren", "runner": "h200", "spec-decoding": "none", "dp-attn": False}
PLANNED |= {"image": "example/engine:1", "exp-name": "wren_8k1k"}


def generate(folder: Path, count: int) -> None:
    rows: list[dict[str, Any]] = []
    result = json.dumps(RESULT, indent=2)
    for conc in range(1, count + 1):
        artifact = folder / "artifacts" / f"eval_{conc}"
        artifact.mkdir(parents=True)
        metadata = DEPLOYMENT | {"infmax_model_prefix": "wren", "hw": "h200", "conc": conc}
        (artifact / "meta_env.json").write_text(json.dumps(metadata))
        (artifact / "results_2026-01-01T00-00-00.json").write_text(result)
        for name in ("samples_gsm8k.jsonl", "samples_gsm8k.json"):
            os.mkfifo(artifact / name)
        rows.append(DEPLOYMENT | PLANNED | {"conc": conc})
    plan = assemble(
        (Job(row).as_eval() for row in rows), {"base_ref": "a", "head_ref": "b", "entries": []}
    )
    (folder / "plan.json").write_text(json.dumps(plan))


def measure(folder: Path, count: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes of one run."""
    summary = folder / "summary.md"
    summary.write_text("")
    command = [sys.executable, "-m", "infx_actions.evals", "collect", "artifacts", "all"]
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "INF"))}
    process = subprocess.Popen(
        [*command, "--plan", "plan.json"],
        cwd=folder,
        env=kept | {"GITHUB_STEP_SUMMARY": str(summary)},
        stdout=subprocess.DEVNULL,
    )
    watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
    watchdog.start()
    _, status, usage = os.wait4(process.pid, 0)
    watchdog.cancel()
    if status or len(json.loads((folder / "agg_eval_all.json").read_bytes())) != count:
        sys.exit("The collector failed, lost rows, or opened a sample file.")
    if summary.stat().st_size > SUMMARY_BYTES:
        sys.exit("The summary is over GitHub's limit.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--artifacts", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    figures = []
    print("artifacts  CPU seconds  peak MB")
    for count in (options.artifacts // 2, options.artifacts, options.artifacts * 2):
        with tempfile.TemporaryDirectory() as folder:
            generate(Path(folder), count)
            seconds, peaks = zip(
                *(measure(Path(folder), count) for _ in range(options.repeats)), strict=True
            )
        figures.append((min(seconds), max(peaks)))
        print(f"{count:9,}  {min(seconds):11.2f}  {max(peaks):7.0f}")
    if figures[1][1] >= MOST_MEGABYTES:
        sys.exit(f"Memory is over the budget of {MOST_MEGABYTES} MB.")
    if figures[2][0] > figures[1][0] * MOST_GROWTH_ON_DOUBLING:
        sys.exit("Time grows faster than the number of artifacts.")


if __name__ == "__main__":
    main()
