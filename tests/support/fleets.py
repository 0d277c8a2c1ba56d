"""Small fleets and changelogs to test with."""

import yaml

from infx_actions import api

MASTER = "configs/test-master.yaml"
RUNNERS = "configs/runners.yaml"
CHANGELOG = "perf-changelog.yaml"
PULLS = "https://github.com/acme/bench/pull"

HARDWARE = """\
labels:
  h200: [h200-a_00, h200-a_01]
  cluster:h200-a: [h200-a_00, h200-a_01]
hardware:
  cluster:h200-a:
    available-cpu-dram-mib: 3_095_781
    gpus-per-node: 8
"""
CLUSTERS = HARDWARE.replace("hardware:\n  cluster:", "clusters:\n  ")
DRAM = "kv-offloading: dram, kv-offload-backend: {name: cache}"
WORKERS = (
    "prefill: {num-worker: 1, tp: 8, ep: 1, dp-attn: false}, "
    "decode: {num-worker: 2, tp: 4, ep: 4, dp-attn: true}"
)
FIXED = "fixed-seq-len:\n    - isl: 8192\n      osl: 1024"
AGENTIC = "agentic-coding:\n    - dram-utilization: 0.8"
DISAGG = {"multinode": "true", "disagg": "true", "kv_p2p_transfer": "nixl"}


def config(key, *items, block=FIXED, **fields):
    """A config's text. Each item is the inside of a flow mapping, on a line of its own."""
    values = {
        "image": "acme/engine:1",
        "model": f"acme/{key}",
        "model_prefix": "tiny",
        "precision": "fp8",
        "framework": "vllm",
        "runner": "cluster:h200-a",
        "multinode": "false",
    } | fields
    lines = [f"{key}:", *(f"  {k.replace('_', '-')}: {v}" for k, v in values.items())]
    lines += ["  scenarios:", f"    {block}", "      search-space:"]
    lines += [f"      - {{{item}}}" for item in items or ["tp: 8, conc-list: [16, 32]"]]
    return "\n".join(lines) + "\n"


def entry(*keys, link=2, text="Tune it.", **options):
    lines = ["- config-keys:", *(f'    - "{key}"' for key in keys)]
    lines += ["  description:", f'    - "{text}"']
    lines += [f"  {name.replace('_', '-')}: {value}" for name, value in options.items()]
    return "\n".join(
        [*lines, f"  pr-link: {PULLS}/{link}" if type(link) is int else f"  pr-link: {link}", ""]
    )


def log(*entries):
    return "\n".join(entries)


OLD = log(entry("alpha", link=1, text="First."), entry("beta", link=3, text="Second."))
TWO_CONFIGS = config("alpha") + config("beta")
START = {MASTER: TWO_CONFIGS, RUNNERS: HARDWARE, CHANGELOG: OLD}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def rows(root, master, files=None, **options):
    write(root, {MASTER: master, RUNNERS: HARDWARE} | (files or {}))
    return api.expand(api.load(root), **options)


def line_of(text, fragment):
    """The number of the last line that holds the fragment."""
    return text[: text.rindex(fragment)].count("\n") + 1


def throughput(plan):
    return [row for kind in ("single_node", "multi_node") for b in plan[kind].values() for row in b]


def descriptions(text):
    return [item["description"][0] for item in yaml.safe_load(text) or []]
