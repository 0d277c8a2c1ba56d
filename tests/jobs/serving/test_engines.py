"""The command lines of vLLM and SGLang, and the layouts that are refused."""

import pytest

from infx_actions.core.errors import InfxError
from infx_actions.jobs.serving.engines import engine_command
from infx_actions.planning.job import Job


def command(framework, **fields):
    row = {"framework": framework, "model": "org/m", "image": "engine:v1.0.1", "tp": 8}
    row |= {"max-model-len": 1536} | {k.replace("_", "-"): v for k, v in fields.items()}
    return " ".join(engine_command(Job(row), 8123))


@pytest.mark.parametrize(
    ("framework", "fields", "flags"),
    [
        ("vllm", {}, "--host 127.0.0.1 --port 8123 --tensor-parallel-size 8"),
        ("vllm", {"ep": 8}, "--enable-expert-parallel"),
        ("vllm", {"ep": 16, "pcp_size": 2}, "--prefill-context-parallel-size 2 --enable-expert"),
        ("vllm", {"dp_attn": True}, "--tensor-parallel-size 1 --data-parallel-size 8"),
        ("vllm", {"eval_only": True}, "--max-model-len 4096"),
        ("vllm", {"params": {"max_model_len": 900}}, "org/m --max-model-len 900 --enable"),
        ("sglang", {"ep": 2, "dcp_size": 4}, "size 2 --decode-context-parallel-size 4"),
        ("sglang", {"dp_attn": True}, "--attn-dp-size 8"),
        (
            "sglang",
            {"dp_attn": True, "image": "lmsysorg/sglang:v0.5.12"},
            "--enable-dp-attention --data-parallel-size 8",
        ),
    ],
)
def test_a_layout_becomes_the_engines_flags(framework, fields, flags):
    assert flags in command(framework, **fields)


@pytest.mark.parametrize(
    ("framework", "flags"),
    [("vllm", "--fast --no-slow --batch 8"), ("sglang", "--fast --batch 8")],
)
def test_params_are_the_servers_flags_unless_they_are_the_clients(framework, flags):
    params = {"fast": True, "slow": False, "batch": 8, "requests-per-user": 2}
    assert command(framework, params=params).endswith(flags)


def test_a_file_of_prompts_leaves_the_context_to_the_model():
    assert "max-model-len" not in command("vllm", params={"prompts": "chat.jsonl"})


@pytest.mark.parametrize(
    ("framework", "fields", "cause"),
    [
        ("vllm", {"ep": 2}, "Set `ep` to 8 or 1"),
        ("vllm", {"dp_attn": True, "dcp_size": 2}, "no ranks for `dcp-size`"),
        ("vllm", {"params": {"enable-expert-parallel": True}}, "sets `--enable-expert-parallel`"),
        ("vllm", {"params": {"port": 1}}, "sets `--port` itself"),
        ("sglang", {"ep": 3}, "Make it divide `tp`"),
        ("sglang", {"pcp_size": 2}, "takes no GPUs beyond `tp`"),
        ("sglang", {"params": {"ep-size": 4}}, "sets `--expert-parallel-size`"),
        ("trt", {}, "Give the config `serve` or `url`"),
    ],
)
def test_what_would_not_run_as_labelled_is_refused(framework, fields, cause):
    with pytest.raises(InfxError, match=cause):
        command(framework, **fields)
