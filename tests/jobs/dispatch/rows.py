"""A row of each shape."""

COMMON = {
    "image": "example/server:1",
    "model": "example/Wren",
    "model-prefix": "wren",
    "precision": "fp8",
    "framework": "vllm",
    "runner": "h200",
    "spec-decoding": "none",
    "exp-name": "wren_8k1k",
    "recipe-fingerprint": "f" * 64,
}
FIXED = {"isl": 8192, "osl": 1024, "max-model-len": 9472}
AGENTIC = {"scenario-type": "agentic-coding", "kv-offloading": "none", "duration": 3600}
EVAL = {"run-eval": True, "eval-only": True}


def _row(base, fields):
    return COMMON | base | {name.replace("_", "-"): value for name, value in fields.items()}


def single(conc=4, scenario=FIXED, **fields):
    return _row(scenario | {"tp": 4, "ep": 1, "dp-attn": False, "conc": conc}, fields)


def multi(*concs, scenario=FIXED, settings=(), **fields):
    prefill = {"num-worker": 2, "tp": 4, "ep": 1, "dp-attn": False}
    decode = {"num-worker": 1, "tp": 8, "ep": 8, "dp-attn": True}
    workers = {"prefill": prefill | {"additional-settings": list(settings)}, "decode": decode}
    return _row(scenario | workers | {"conc": list(concs or [4]), "disagg": True}, fields)


def video(*concs, **fields):
    own = {"scenario-type": "video-generation", "spec": "a.yaml", "set": "short", "gpus": 2}
    return _row(own | {"conc-list": list(concs or [1])}, fields)
