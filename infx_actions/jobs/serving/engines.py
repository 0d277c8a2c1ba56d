"""The command lines of the engines that need only an `image`: vLLM and SGLang."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from infx_actions.core.errors import InfxError
from infx_actions.planning.job import Job
from infx_actions.planning.params import CLIENT_PARAMS, PROMPTS, TRACE

# An eval's prompts and answers are longer than a short benchmark's.
_EVAL_CONTEXT_TOKENS = 4096
_SGLANG_BEFORE_1 = re.compile(r":v?0\.[0-9]")
_LONG_NAMES = {
    "ep": "expert-parallel-size",
    "ep-size": "expert-parallel-size",
    "tp-size": "tensor-parallel-size",
    "pp-size": "pipeline-parallel-size",
    "dcp-size": "decode-context-parallel-size",
}
# A flag's value. True is the flag alone, and None is no flag.
Flags = dict[str, Any]


def engine_command(job: Job, port: int) -> list[str]:
    """The command that starts vLLM or SGLang for a job.

    Raises an `InfxError` for a job that the engine would not run as it is labelled.
    """
    if not (command := _ENGINES.get(job.framework.lower())):
        raise InfxError(
            f"The built-in launcher has no command for the framework `{job.framework}`. Give the "
            "config `serve` or `url`."
        )
    return command(job, {"host": "127.0.0.1", "port": port})


def _vllm(job: Job, flags: Flags) -> list[str]:
    [worker] = job.workers
    ranks = worker.tp * worker.pcp_size
    if worker.ep not in (1, ranks):
        raise InfxError(
            f"vLLM spreads experts over all {ranks} ranks of a stage or not at all, so it cannot "
            f"run `ep: {worker.ep}`. Set `ep` to {ranks} or 1."
        )
    if worker.dp_attention and worker.dcp_size > 1:
        raise InfxError("With `dp-attn`, vLLM has no ranks for `dcp-size`. Remove one of them.")
    flags |= {
        "tensor-parallel-size": 1 if worker.dp_attention else worker.tp,
        "data-parallel-size": worker.tp if worker.dp_attention else None,
        "pipeline-parallel-size": worker.pp,
        "decode-context-parallel-size": _above_1(worker.dcp_size),
        "prefill-context-parallel-size": _above_1(worker.pcp_size),
        "enable-expert-parallel": worker.ep > 1 or None,
    }
    defaults = {"max-model-len": _context_tokens(job), "enable-prompt-tokens-details": True}
    return ["vllm", "serve", job.model, *_words(defaults | _with_params(flags, job), off="--no-")]


def _sglang(job: Job, flags: Flags) -> list[str]:
    [worker] = job.workers
    if worker.pcp_size > 1:
        raise InfxError(
            "SGLang's context parallelism takes no GPUs beyond `tp`, and `pcp-size` counts more. "
            "Remove it, and give SGLang's own flags as `params`."
        )
    if worker.tp % worker.ep:
        raise InfxError(f"SGLang cannot run `ep: {worker.ep}`. Make it divide `tp`.")
    flags |= {
        "model-path": job.model,
        "tensor-parallel-size": worker.tp,
        "pipeline-parallel-size": worker.pp,
        "expert-parallel-size": worker.ep,
        "decode-context-parallel-size": _above_1(worker.dcp_size),
    }
    if worker.dp_attention and _SGLANG_BEFORE_1.search(job.image):
        flags |= {"enable-dp-attention": True, "data-parallel-size": worker.tp}
    else:
        flags |= {"attn-dp-size": worker.tp if worker.dp_attention else None}
    defaults = {"context-length": _context_tokens(job), "enable-cache-report": True}
    words = _words(defaults | _with_params(flags, job), off=None)
    return ["python3", "-m", "sglang.launch_server", *words]


_ENGINES: Mapping[str, Callable[[Job, Flags], list[str]]] = {"vllm": _vllm, "sglang": _sglang}


def _above_1(size: int) -> int | None:
    return size if size > 1 else None


def _context_tokens(job: Job) -> int | None:
    """None where a file decides the lengths, so that the model's own limit holds."""
    if PROMPTS in job.params or TRACE in job.params:
        return None
    return max(job.max_model_len, _EVAL_CONTEXT_TOKENS if job.evaluates else 0)


def _with_params(flags: Flags, job: Job) -> Flags:
    params = {
        name.replace("_", "-"): value
        for name, value in job.params.items()
        if name not in CLIENT_PARAMS
    }
    if taken := sorted({_LONG_NAMES.get(name, name) for name in params} & flags.keys()):
        raise InfxError(
            f"The launcher sets `--{taken[0]}` itself, and results are labelled by it. Remove it "
            "from `params`. The layout is the item's `tp`, `pp`, `ep` and `dp-attn`."
        )
    return flags | params


def _words(flags: Flags, off: str | None) -> list[str]:
    """False is the flag behind the prefix `off`, or no flag if the engine has no such prefix."""
    words = []
    for name, value in flags.items():
        if value is True:
            words.append(f"--{name}")
        elif value is False:
            words += [off + name] if off else []
        elif value is not None:
            words += [f"--{name}", value if isinstance(value, str) else json.dumps(value)]
    return words
