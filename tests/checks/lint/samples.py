"""A small project with reference files, and changes to it."""

from tests.support import fleets
from tests.support.fleets import AGENTIC, CHANGELOG, DISAGG, HARDWARE, MASTER, RUNNERS, WORKERS
from tests.support.repository import Repository

MODELS = """\
# Models

## Notices

### Friday, May 1, 2026

| Model | Deprecated | Remains |
|---|---|---|
| Tiny (`tiny`) | All **bf16** recipes | The rest |

| Model | Deprecated arm | Published arm |
|---|---|---|
| Tiny (`tiny`) | Agentic coding, non-MTP | Agentic coding, MTP |

**Status: not yet enacted.** The drafts are not ready.

### June 10, 2026

That is the last day for **Single-turn 8k1k** on Lark (`lark`). Its GPUs go to Tiny.

## Scenarios

| Scenario | ISL/OSL | Status |
|---|---|---|
| Agentic coding | Traces | Active. |
| Single-turn 8k1k | 8192 / 1024 | Active |
| Single-turn 1k1k | 1024 / 1024 | **Deprecated for all models** since 2026-03-02 ([why](a.md)) |

## Model support matrix

| Model architecture class | Prefix | Date added | Active scenarios | Deprecated scenarios |
|---|---|---|---|---|
| Tiny | `tiny` | 2026-01-01 | Single-turn 8k1k, Agentic coding | Single-turn 1k1k |
| Lark | `lark` | 2026-01-01 | Single-turn 8k1k | |
| Swift | `swift` | 2026-01-01 | Agentic coding (DSpark only) | Agentic coding non-DSpark arm |
| Dodo | `dodo1`, `dodo1.5` | 2025-01-01 | None (retired 2026-02-01) | Single-turn 8k1k |
"""
TABLE = "golden_al_distribution/tiny_mtp.yaml"
TABLE_TEXT = "tiny-7b:\n  thinking_on: {2: 2.2, 3: 2.75}\n  thinking_off: {3: 3.1}\n"
FIXED_SCRIPT = "benchmarks/single_node/fixed_seq_len/tiny_fp8_h200.sh"
DRAFT_SCRIPT = "benchmarks/single_node/fixed_seq_len/tiny_fp8_h200_mtp.sh"
AGENTIC_SCRIPT = "benchmarks/single_node/agentic/tiny_fp8_h200_mtp.sh"
RECIPE = "benchmarks/multi_node/srt-slurm-recipes/tiny/r.yaml"
DRAFTS = "tp: 8, spec-decoding: mtp, conc-list: [4]"
SHORT = "fixed-seq-len:\n    - isl: 1024\n      osl: 1024"


def config(key, *items, **fields):
    return fleets.config(key, *items, **{"image": "vllm/vllm-openai:v1"} | fields)


def agentic(key, spec="mtp", **fields):
    item = f"tp: 8, spec-decoding: {spec}, kv-offloading: none, conc-list: [4]"
    return config(key, item, block=AGENTIC, **fields)


def with_recipe(key, *settings, spec="mtp", block=AGENTIC, **fields):
    """A classic config that runs RECIPE on several nodes."""
    listed = ", ".join(f'"{s}"' for s in ("CONFIG_FILE=recipes/tiny/r.yaml", *settings))
    workers = WORKERS.replace("false}", f"false, additional-settings: [{listed}]}}")
    offload = "kv-offloading: none, " if block == AGENTIC else ""
    item = f"spec-decoding: {spec}, {offload}conc-list: [16], {workers}"
    return config(key, item, block=block, **DISAGG | fields)


ALPHA = config("alpha")
START = {
    MASTER: ALPHA,
    RUNNERS: HARDWARE,
    CHANGELOG: fleets.entry("alpha", link=1),
    "MODELS.md": MODELS,
    TABLE: TABLE_TEXT,
}


def sweeping(key):
    return {CHANGELOG: fleets.log(START[CHANGELOG], fleets.entry(key))}


def branch(root, base=None):
    """A repository on a branch off START with `base`, in which None leaves a file out."""
    files = {path: text for path, text in (START | (base or {})).items() if text is not None}
    repository = Repository.create(root, files)
    repository.git("switch", "-qc", "topic")
    return repository


def lint(root, change, *arguments, base=None, day="2026-07-01"):
    repository = branch(root, base)
    repository.commit(change)
    refs = ("--base-ref", "main", "--head-ref", "topic")
    outcome = repository.infx("lint", *refs, "--date", day, *arguments)
    assert outcome.code == bool(outcome.rules("error")), outcome.stderr
    return outcome


def found(outcome, *fields):
    fields = fields or ("rule", "level")
    return sorted(tuple(finding[f] for f in fields) for finding in outcome.json["findings"])


def said(outcome, key="findings"):
    return "\n".join(finding["message"] for finding in outcome.json[key])
