"""The built-in launcher beside aiperf driven by hand, on a real server.

    python scripts/benchmark_launcher.py --serve 'llama-server -m m.gguf --port $PORT' \
        --tokenizer FOLDER --output out

`infx` and `aiperf` must be on PATH. It prints three parts, and writes them to figures.json:

share  How much of `infx run` is measuring, with the server ready from the start.
fresh  The points of that run beside the same points on a new server each.
hand   Wall time and figures beside one aiperf config with a phase for each point, which is the
       quickest way to drive aiperf. Its prompts come from aiperf and the model's tokenizer.
"""

import argparse
import contextlib
import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate

from infx_actions.jobs.serving.aiperf import CACHED_TOKENS
from infx_actions.jobs.serving.endpoint import FIXED_SAMPLING, Endpoint
from infx_actions.jobs.serving.servers import ServerCommand, free_port, started, when_ready

# aiperf's metrics, each by its mean.
METRICS = ("output_token_throughput", "time_to_first_token", "inter_token_latency")
START_SECONDS = 600


class Curve(NamedTuple):
    wall_seconds: float
    # aiperf's export of each concurrency.
    exports: dict[int, Any]

    def mean(self, conc: int, metric: str) -> float:
        return float(self.exports[conc].get(metric, {}).get("avg", 0))

    def total(self, metric: str) -> float:
        return sum(self.mean(conc, metric) for conc in self.exports)

    def summary(self) -> dict[str, float]:
        measuring = self.total("benchmark_duration")
        return {
            "wall_seconds": round(self.wall_seconds, 1),
            "measuring_seconds": round(measuring, 1),
            "measuring_share": round(measuring / self.wall_seconds, 3),
            "mean_prompt_tokens": round(self.total("total_isl") / self.total("request_count"), 1),
            "cached_share": round(self.total(CACHED_TOKENS) / self.total("total_isl"), 3),
        }


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.output: Path = options.output.resolve()

    @contextlib.contextmanager
    def server(self) -> Iterator[Endpoint]:
        port = free_port()
        command = ServerCommand(
            ["bash", "-c", self.options.serve], os.environ | {"PORT": str(port)}
        )
        with started(command, Path(), self.output / "server.log") as process:
            yield when_ready(Endpoint(f"http://127.0.0.1:{port}"), process, START_SECONDS).endpoint

    def ours(self, name: str, endpoint: Endpoint, concs: Sequence[int], per_user: int) -> Curve:
        command = ["infx", "run", "--url", endpoint.url, "--output", self.output / name]
        command += ["--isl", self.options.isl, "--osl", self.options.osl, "--conc", *concs]
        seconds = self._timed(name, [*command, "--requests-per-user", per_user])
        exports = map(_read, (self.output / name).glob("logs/client_*/*.json"))
        return Curve(seconds, {e["input_config"]["phases"][0]["concurrency"]: e for e in exports})

    def by_hand(self, endpoint: Endpoint, concs: Sequence[int], per_user: int) -> Curve:
        phases = [
            {"name": f"{kind}{conc}", "kind": kind, "type": "concurrency", "concurrency": conc}
            | {"requests": conc * count}
            for conc in concs
            for kind, count in (("warmup", 1), ("profiling", per_user))
        ]
        template_tokens = (endpoint.prompt_tokens("a") or 1) - 1
        benchmark = {
            "model": endpoint.model,
            "endpoint": {"url": endpoint.url, "type": "chat", "streaming": True}
            | {"extra": FIXED_SAMPLING, "useLegacyMaxTokens": True, "useServerTokenCount": True},
            "tokenizer": {"name": self.options.tokenizer},
            "dataset": {
                "type": "synthetic",
                "entries": sum(concs) * (per_user + 1),
                "prompts": {"isl": self.options.isl - template_tokens, "osl": self.options.osl},
            },
            "phases": phases,
            "artifacts": {"dir": str(self.output / "hand")},
            "gpuTelemetry": {"enabled": False},
            "serverMetrics": {"enabled": False},
            "runtime": {"ui": "none"},
        }
        config = self.output / "hand.json"
        config.write_text(json.dumps({"schemaVersion": "2.0", "benchmark": benchmark}))
        seconds = self._timed("hand", ["aiperf", "profile", "--config", config])
        name = "hand/phases/profiling{}/profile_export_aiperf.json"
        return Curve(seconds, {conc: _read(self.output / name.format(conc)) for conc in concs})

    def _timed(self, name: str, command: Sequence[object]) -> float:
        start = time.monotonic()
        with (self.output / f"{name}.log").open("wb") as log:
            subprocess.run([*map(str, command)], stdout=log, stderr=log, check=True)
        return time.monotonic() - start


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def side_by_side(ours: Curve, other: Curve) -> list[dict[str, Any]]:
    """Our figure of each metric as a multiple of the other's."""
    return [
        {"conc": conc, "our tokens/s": round(ours.mean(conc, METRICS[0]), 1)}
        | {
            metric: round(ours.mean(conc, metric) / other.mean(conc, metric), 3)
            for metric in METRICS
        }
        for conc in sorted(other.exports)
    ]


def parts(bench: Bench) -> Iterator[tuple[str, dict[str, Any]]]:
    options = bench.options
    with bench.server() as endpoint:
        shared = bench.ours("shared", endpoint, options.conc, options.requests_per_user)
    yield "share", shared.summary()
    exports: dict[int, Any] = {}
    for conc in options.fresh_conc:
        with bench.server() as endpoint:
            exports |= bench.ours(
                f"fresh{conc}", endpoint, [conc], options.requests_per_user
            ).exports
    yield "fresh", {"points": side_by_side(shared, Curve(0, exports))}
    with bench.server() as endpoint:
        ours = bench.ours("ours", endpoint, options.conc, options.hand_requests_per_user)
        hand = bench.by_hand(endpoint, options.conc, options.hand_requests_per_user)
    ratio = round(ours.wall_seconds / hand.wall_seconds, 3)
    summaries = {"wall_ratio": ratio, "ours": ours.summary(), "by_hand": hand.summary()}
    yield "hand", summaries | {"points": side_by_side(ours, hand)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--serve", required=True, help="starts the server on $PORT")
    parser.add_argument("--tokenizer", required=True, help="for aiperf by hand")
    parser.add_argument("--output", required=True, type=Path, help="a new folder")
    parser.add_argument("--isl", type=int, default=1024)
    parser.add_argument("--osl", type=int, default=256)
    parser.add_argument("--conc", type=int, nargs="+", default=[1, 2, 3, 4, 6, 8])
    parser.add_argument("--fresh-conc", type=int, nargs="*", default=[4, 8], help="among --conc")
    parser.add_argument("--requests-per-user", type=int, default=10)
    parser.add_argument("--hand-requests-per-user", type=int, default=10)
    bench, figures = Bench(parser.parse_args()), {}
    bench.output.mkdir(parents=True)
    for name, part in parts(bench):
        figures[name] = part
        (bench.output / "figures.json").write_text(json.dumps(figures, indent=2))
        print(f"\n{name}:", {key: value for key, value in part.items() if key != "points"})
        print(tabulate(part.get("points", []), headers="keys"), flush=True)


if __name__ == "__main__":
    main()
