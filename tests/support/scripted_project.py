"""A project laid out like InferenceX's of August: launchers, scripts, helpers and recipes."""

from tests.support.fleets import AGENTIC, CHANGELOG, DISAGG, MASTER, RUNNERS, config, entry, log

LAUNCHER = "runners/launch_h200-a.sh"
LIBRARY = "benchmarks/benchmark_lib.sh"
SCRIPT = "benchmarks/single_node/fixed_seq_len/tiny_fp8_h200.sh"
AGENTIC_SCRIPT = "benchmarks/single_node/agentic/tiny_fp8_h200_vllm.sh"
OTHER_SCRIPT = "benchmarks/single_node/fixed_seq_len/huge_fp8_h200.sh"
RECIPES = "benchmarks/multi_node/srt-slurm-recipes"
RECIPE = f"{RECIPES}/kept/one.yaml"

_HARDWARE = """\
labels:
  cluster:h200-a: [h200-a_00, h200-a_01]
  h200: [h200-a_00, h200-b_00]
hardware:
  cluster:h200-a: {available-cpu-dram-mib: 3_095_781, gpus-per-node: 8}
"""
_LAUNCHER = f"""\
source "$(dirname "${{BASH_SOURCE[0]}}")/slurm.sh"
if [[ -n $CONFIG_FILE ]]; then
  cp -rT "$GITHUB_WORKSPACE/{RECIPES}/kept" recipes/copied
  python3 "$GITHUB_WORKSPACE/runners/inject.py"  # Not runners/unused.sh
else
  bash benchmarks/single_node/${{SCENARIO_SUBDIR}}${{EXP_NAME%%_*}}_${{PRECISION}}_h200.sh
fi
"""


def recipe_config(key, recipe):
    item = (
        "conc-list: [16], prefill: {num-worker: 1, tp: 8, ep: 1, dp-attn: false, "
        f'additional-settings: ["CONFIG_FILE={recipe}"]}}, '
        "decode: {num-worker: 1, tp: 8, ep: 1, dp-attn: false}"
    )
    return config(key, item, **DISAGG)


CONFIGS = (
    config("alpha")
    + config("agent", "tp: 8, kv-offloading: none, conc-list: [8]", block=AGENTIC)
    + config("huge", model_prefix="huge")
    + recipe_config("split", "recipes/copied/one.yaml")
)
FIRST = entry("huge", link=1, text="First.")
FILES = {
    MASTER: CONFIGS,
    RUNNERS: _HARDWARE,
    CHANGELOG: FIRST,
    "README.md": "Read me.\n",
    LAUNCHER: _LAUNCHER,
    "runners/launch_h200-b.sh": _LAUNCHER,
    "runners/slurm.sh": "true\n",
    "runners/unused.sh": "true\n",
    "runners/inject.py": "from injectors import vllm\n",
    "runners/injectors/__init__.py": "",
    "runners/injectors/vllm.py": "pass\n",
    LIBRARY: "evaluate() { cat utils/evals/gsm8k.yaml; }\n",
    SCRIPT: 'source "$(dirname "$0")/../../benchmark_lib.sh"\nserve "$HERE/../chat/tiny.jinja"\n',
    AGENTIC_SCRIPT: "git apply $(dirname $0)/patches/$MODEL_PREFIX.diff\n",
    OTHER_SCRIPT: "true\n",
    "benchmarks/single_node/agentic/patches/tiny.diff": "+\n",
    "benchmarks/single_node/chat/tiny.jinja": "{{ text }}\n",
    RECIPE: "setup_script: prepare.sh\n",
    f"{RECIPES}/kept/two.yaml": "name: two\n",
    f"{RECIPES}/configs/prepare.sh": "true\n",
    "utils/process_result.py": "pass\n",
    "utils/bench_serving/client.py": "pass\n",
    "utils/bench_serving/test_client.py": "pass\n",
    "utils/agentic/aggregate.py": "pass\n",
    "utils/evals/gsm8k.yaml": "task: gsm8k\n",
    "utils/evals/EVALS.md": "Evals.\n",
}


def sweeping(*keys):
    return {CHANGELOG: log(FIRST, entry(*keys))}
