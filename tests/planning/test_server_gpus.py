"""A flag that changes a server's GPUs must agree with the layout that figures are divided by."""

import pytest

from infx_actions.core.errors import InputError
from infx_actions.planning.configs.server_gpus import gpu_count_faults
from tests.support.fleets import config, line_of, rows


def master(layout, params):
    return config("alpha", f"{layout}, conc-list: [16]", params=params)


@pytest.mark.parametrize(
    ("layout", "params", "said"),
    [
        ("tp: 2", "{data-parallel-size: 2}", r"takes 4 GPUs \(TP 2 and DP 2\).*write `tp: 4`"),
        ("tp: 2", "{DP_SIZE: [1, 4]}", "`DP_SIZE` the server takes 8 GPUs"),
        ("tp: 2", "{tensor-parallel-size: 1}", "takes 1 GPU, and the layout has 2"),
        ("tp: 2, pp: 2", '{pipeline-parallel-size: "4"}', "takes 8 GPUs"),
        ("tp: 2", '{extra-args: "--max-num-seqs 4 -dp=2"}', "`extra-args` the server takes 4"),
        ("tp: 2", "{dp-size: 2, enable-dp-attention: [true, false]}", "takes 4 GPUs"),
    ],
)
def test_params_that_change_the_gpus_are_refused_at_their_line(tmp_path, layout, params, said):
    text = master(layout, params)
    with pytest.raises(InputError, match=f":{line_of(text, 'params')}: .*{said}.*gpus-taken"):
        rows(tmp_path, text)


@pytest.mark.parametrize(
    ("layout", "params"),
    [
        ("tp: 2", "{data-parallel-size: 1, max-num-seqs: 2, speculative-draft-tp-size: 1}"),
        ("tp: 4", "{tensor-parallel-size: 2, data-parallel-size: 2}"),
        ("tp: 4, dp-attn: true", "{dp-size: 2}"),
        ("tp: 4", "{dp-size: 4, enable-dp-attention: true}"),
    ],
)
def test_params_that_keep_the_gpus_are_taken(tmp_path, layout, params):
    assert len(rows(tmp_path, master(layout, params))) == 1


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("llama-server --port $PORT -np 4", False),
        ("vllm serve $MODEL --tensor-parallel-size $TP", False),
        ("vllm serve $MODEL -dp 2", False),
        ("sglang serve --tp ${TP} --dp 2 --enable-dp-attention", False),
        ("vllm serve $MODEL -tp ${TP} -dp 2", True),
        ("vllm serve $MODEL \\\n --tensor-parallel-size 8", True),
    ],
)
def test_a_serve_command_is_held_to_the_layout_too(command, is_refused):
    assert bool(list(gpu_count_faults({"tp": 2}, {}, command))) == is_refused
