"""Launchers of our own that leave the same files in the same places as InferenceX's."""

import json

# Writes one result for each concurrency from its variables. OUTCOME=dead makes every request fail.
_CLIENT = """\
import json, os, pathlib

env = os.environ
name, several = env["RESULT_FILENAME"], env["IS_MULTINODE"] == "true"
agentic, dead = env["IS_AGENTIC"] == "1", env.get("OUTCOME") == "dead"


def write(path, data="text"):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(json.dumps(data))


write("seen.json", dict(env))
write("multinode_server_logs.tar.gz" if several else "server.log")
write("LOGS/power/node0.csv" if several else "gpu_metrics.csv")
write("job_event.json")
pathlib.Path("power-producer-sha.txt").write_text("abc1234\\n")
if env["EVAL_ONLY"] == "true":
    for file in ("meta_env.json", "results_1.json", "samples_1.jsonl", "a.traj", "v_report.json"):
        write(file)
elif env["SCENARIO_TYPE"] == "video-generation":
    write(name + ".json", {"videos": 1})
    write("h3-results/bundle.json")
else:
    for conc in (env["CONC_LIST"] if several else env["CONC"]).split():
        completed = 0 if dead else 10 * int(conc)
        result = {"max_concurrency": int(conc), "completed": completed, "rate": 800.0}
        if agentic:
            traces = f"LOGS/agentic/conc_{conc}" if several else "results"
            for file in ("profile_export.jsonl", "inputs.json", "profile_export_raw.jsonl"):
                write(f"{traces}/aiperf_artifacts/{file}")
            result = {
                "hw": env["RUNNER_TYPE"], "model": env["MODEL"], "conc": int(conc),
                "scenario_type": "agentic-coding", "is_multinode": several,
                "recipe_fingerprint": env["RECIPE_FINGERPRINT"],
                "num_requests_successful": result["completed"], "tput_per_gpu": 100.0,
            }
        ending = f"_conc{conc}" + ("" if agentic else "_gpus_16")
        write(name + (ending if several else "") + ".json", result)
"""
_POST_PROCESS = """\
import glob, json, os, sys

env = os.environ
pattern = env["RESULT_FILENAME"] + ("_*.json" if "--all" in sys.argv else ".json")
for path in glob.glob(pattern):
    raw = json.load(open(path))
    gpus = int(env.get("GPU_COUNT") or env.get("PREFILL_GPUS") or 16)
    row = {
        "hw": env["RUNNER_TYPE"], "model": env["MODEL"], "conc": raw["max_concurrency"],
        "is_multinode": env["IS_MULTINODE"] == "true", "isl": int(env["ISL"]),
        "osl": int(env["OSL"]), "recipe_fingerprint": env["RECIPE_FINGERPRINT"],
        "tput_per_gpu": raw["rate"] / gpus, "producer": env.get("POWER_PRODUCER_SHA"),
    }
    json.dump(row, open("agg_" + path, "w"))
    json.dump({}, open("power_validation_" + path, "w"))
"""
_VALIDATE = "import os, sys; sys.exit(os.environ.get('OUTCOME') == 'invalid')\n"


def august(fleet="fleet", client="utils/client.py"):
    return {
        "benchmarks/benchmark_lib.sh": "",
        f"runners/launch_{fleet}.sh": f'python3 {client}\n[ "$OUTCOME" != crash ]\n',
        client: _CLIENT,
        "utils/process_result.py": _POST_PROCESS,
        "utils/agentic/validation/validate_agentic_result.py": _VALIDATE,
    }


def november():
    launch = "import sys\nopen('calls', 'a').write(sys.argv[1] + ' ')\n"
    launch += f"if sys.argv[1] == 'run':\n    exec({json.dumps(_CLIENT)})\n"
    launch += "    sys.exit(os.environ.get('OUTCOME') == 'crash')\n"
    files = {
        "configs/runners.yaml": "labels: {}\n",
        "infx/__init__.py": "",
        "infx/launch/__main__.py": launch,
        "infx/results/fixed_sequence.py": _POST_PROCESS,
        "infx/results/agentic/validate_agentic_result.py": _VALIDATE,
        "benchmarks/runtime_settings.sh": "echo noise; export SOURCED=all KNOB=sourced\n",
        "benchmarks/multi_node/runtime_settings.sh": 'export SOURCED="$SOURCED several"\n',
    }
    return {f"inferencex-e2e/{path}": text for path, text in files.items()}
