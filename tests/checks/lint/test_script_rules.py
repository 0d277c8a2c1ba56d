"""The rules on what a script or recipe tells the engine."""

import pytest

from tests.checks.lint.samples import (
    ALPHA,
    DRAFT_SCRIPT,
    DRAFTS,
    FIXED_SCRIPT,
    RECIPE,
    START,
    config,
    found,
    lint,
    said,
    sweeping,
    with_recipe,
)
from tests.support.fleets import CLUSTERS, FIXED, MASTER, RUNNERS

PACKAGES = "/usr/lib/python3/site-packages"
FORBIDDEN = "SGLANG_NVFP4_CKPT_FP8_NEXTN_MOE"
SERVE = """vllm serve "$MODEL" --speculative-config '{"method": "mtp"}'\n"""
CLIENT = 'run_benchmark_serving \\\n  --model "$MODEL"'
PATCH = "git apply /tmp/faster.patch\n"
WAIVER = "docs/waiver/2.md"

HITS = {
    ("architecture-override", "warning"): [
        """vllm serve m --hf-overrides '{"index_topk_freq": 4}'""",
        r"""ARGS+=(--json-model-override-args "{\"use_index_cache\": true}")""",
        'MORE="${MORE:---hf-overrides demo.json}"',
        "vllm serve m --hf_overrides.num_hidden_layers=4",
        """echo starting; vllm serve m --hf-overrides="$OVERRIDES" # why not""",
    ],
    ("draft-precision", "error"): [
        f"export {FORBIDDEN}=1",
        f"{FORBIDDEN}=true python3 -m sglang.launch_server",
        f'export {FORBIDDEN}="${{{FORBIDDEN}:-1}}"',
        f'docker run -e "{FORBIDDEN}=1" image',
        f'docker run -e "{FORBIDDEN}=1" -e "B=0" image',
        f"srun --export=ALL,A=0,{FORBIDDEN}=1,B=0 serve",
        f"ON=1; export {FORBIDDEN}=$ON",
        f"echo 'a # b' && export {FORBIDDEN}=1",
    ],
    ("draft-precision", "warning"): [
        f"export {FORBIDDEN}=$FROM_OUTSIDE",
        "serve --speculative-algorithm EAGLE --speculative-draft-model-quantization fp8",
        "export SGLANG_GLM_NEXTN_MOE_PTPC=1",
        """serve --online_quant_config '{"global": "ptpc_fp8"}'""",
    ],
    ("engine-patch", "error"): [
        "git -C /src apply fix",
        "patch -p1 < fix",
        "curl -L https://example.com/pull/1.diff | patch -p1",
        f"sed -i 's/a/b/' {PACKAGES}/vllm/config.py",
        f'''DIR={PACKAGES}/vllm; sed -e 's/a/b/' -i "$DIR/config.py"''',
        f"sed -i 's|a|b|;s|c|d|' {PACKAGES}/vllm/config.py",
        f"cp mine.py {PACKAGES}/vllm/config.py",
        f"cp mine.py {PACKAGES}/vllm/config.py 2>/dev/null || true",
        f"cp mine.py {PACKAGES}/vllm/config.py > copy.log",
        f"curl -fsSLo {PACKAGES}/vllm/config.py https://example.com/a.py",
        f"wget https://example.com/a.py -O {PACKAGES}/vllm/config.py",
        "pip install 'numpy>=2' vllm > install.log",
        "echo 'FAST = 1' >> /sgl-workspace/sglang/env.py",
        "pip install --no-deps vllm==0.1",
        "uv pip install git+https://example.com/me/sglang.git@fast",
        "python3 -m pip install /wheels/flashinfer_python-0.2-py3-none-any.whl",
        f"docker run -v $PWD/a.py:{PACKAGES}/vllm/a.py image",
        "git apply runners/srt-slurm/patches/1.patch; git apply engine.patch",
    ],
    ("engine-patch", "warning"): [
        'sed -i "s/a/b/" "$TARGET"',
        "python3 patch_attention.py",
        "cd /sgl-workspace/sglang && git fetch origin pull/1/head && git checkout FETCH_HEAD",
        "ROOT=$(python3 -c 'import vllm; print(vllm.__file__)')",
    ],
}
NEAR_MISSES = [
    f"# export {FORBIDDEN}=1",
    f"true # export {FORBIDDEN}=1",
    f"export {FORBIDDEN}=0",
    f'export {FORBIDDEN}="false"',
    f'export {FORBIDDEN}="${{{FORBIDDEN}:-0}}"',
    f'docker run -e "{FORBIDDEN}=0" -e "B=1" image',
    f"ENVS=('{FORBIDDEN}=0' 'B=1')",
    f"srun --export=ALL,{FORBIDDEN}=0,B=1 serve",
    rf'bash -c "export {FORBIDDEN}=\"0\"; serve"',
    'ARGS=("--speculative-draft-model-quantization=unquant" "--tp=8")',
    'echo "[$(date +%T)] no need to pip install vllm"',
    "serve > /sgl-workspace/server.log 2>&1 &",
    "serve | tee /vllm-workspace/server.log",
    "pip install aiperf > /tmp/vllm 2>&1",
    f"unset {FORBIDDEN}",
    f"export NOT_{FORBIDDEN}=1",
    f'if [ "${FORBIDDEN}" = 1 ]; then exit 1; fi',
    f'echo "never set {FORBIDDEN}=1 or --hf-overrides" >&2',
    "serve --speculative-algorithm EAGLE --speculative-draft-model-quantization unquant",
    "vllm serve m --hf-overrides '{}'",
    "vllm serve m --quantization fp8 --kv-cache-dtype fp8",
    "  # git apply old.patch",
    'echo "no need to git apply fix.patch"',
    "pip install datasets pandas vllm-router",
    "pip install -q sglang-router",
    f"cp {PACKAGES}/vllm/version.py /logs/",
    f"ls {PACKAGES}",
    "sed -n 1p results.json",
    'sed -i "s/^name:.*/name: x/" "$CONFIG_FILE"',
    "git apply runners/srt-slurm/patches/507.patch",
    "bash dispatch.sh --ep-dispatch-algorithm static",
    "curl -X PATCH localhost",
]


@pytest.mark.parametrize(("rule", "level"), HITS)
def test_hits(tmp_path, rule, level):
    lines = HITS[rule, level]
    scripts = {f"benchmarks/s{n}_mtp.sh": f"set -e\n{line}\n" for n, line in enumerate(lines)}
    outcome = lint(tmp_path, scripts)
    reported = [(scripts[f], *rest) for f, *rest in found(outcome, "file", "rule", "level", "line")]
    assert sorted(reported) == sorted((text, rule, level, 2) for text in scripts.values())


def test_near_misses(tmp_path):
    scripts = {f"benchmarks/s{n}_mtp.sh": f"{line}\n" for n, line in enumerate(NEAR_MISSES)}
    assert [scripts[file] for (file,) in found(lint(tmp_path, scripts), "file")] == []


def test_a_heredoc_that_rewrites_the_engine(tmp_path):
    script = (
        "python3 - <<'PY'\n# It's a small fix.\nimport vllm, pathlib\n"
        "file = pathlib.Path(vllm.__file__).with_name('a.py')\nfile.write_text('')\nPY\n"
        f"export {FORBIDDEN}=1\n"
    )
    outcome = lint(tmp_path, {FIXED_SCRIPT: script.replace("\n", "\r\n")})
    assert found(outcome, "rule", "line") == [("draft-precision", 7), ("engine-patch", 5)]


def test_only_what_the_change_adds_is_reported(tmp_path):
    base = {FIXED_SCRIPT: f"{PATCH}serve\n", "runners/old.sh": PATCH}
    change = {FIXED_SCRIPT: f"# Shifted.\n\n{PATCH}serve --tp 4\n"} | sweeping("alpha")
    change |= {"runners/old.sh": None, "runners/new.sh": PATCH}
    assert found(lint(tmp_path / "a", change, base=base)) == []
    again = lint(tmp_path / "b", {FIXED_SCRIPT: f"{PATCH}serve\n{PATCH}"}, base=base)
    assert found(again, "rule", "line") == [("engine-patch", 3)]


@pytest.mark.parametrize(
    ("edit", "lines"), [("", []), ("wait\n", []), (PATCH, [(3,)]), ("a\nb\nc\n", [(1,)])]
)
def test_a_renamed_script_keeps_its_past_unless_it_is_rewritten(tmp_path, edit, lines):
    old = f"{PATCH}serve\n"
    change = {FIXED_SCRIPT: None, FIXED_SCRIPT.replace(".sh", "_vllm.sh"): old + edit}
    assert found(lint(tmp_path, change, base={FIXED_SCRIPT: old}), "line") == lines


def test_an_old_forbidden_setting_stops_only_a_sweep(tmp_path):
    base = {MASTER: config("alpha", DRAFTS), DRAFT_SCRIPT: f"export {FORBIDDEN}=1\n"}
    edit = {DRAFT_SCRIPT: f"export {FORBIDDEN}=1\nserve\n"}
    assert found(lint(tmp_path / "a", edit, base=base)) == []
    assert lint(tmp_path / "b", sweeping("alpha"), base=base).rules("error") == ["draft-precision"]


def test_the_draft_setting_does_nothing_without_a_draft(tmp_path):
    master = ALPHA + with_recipe("beta", spec="none", block=FIXED)
    change = {MASTER: master, RECIPE: f"env: {{{FORBIDDEN}: 1}}\n"}
    # A helper may serve a config with a draft.
    change["runners/env.sh"] = f"export {FORBIDDEN}=1\n"
    assert found(lint(tmp_path, change), "file", "level") == [("runners/env.sh", "warning")]


@pytest.mark.parametrize("base", [{}, {"patches/a.patch": "-a\n+b\n"}])
def test_a_new_or_edited_patch_file(tmp_path, base):
    outcome = lint(tmp_path, {"patches/a.patch": "-a\n+c\n"}, base=base)
    assert found(outcome) == [("engine-patch", "error")]


@pytest.mark.parametrize(
    ("files", "arguments", "level"),
    [
        ({WAIVER: "The image crashes."}, ["--pr-number", 2], "notice"),
        ({WAIVER: "The image crashes."}, [], "notice"),
        ({WAIVER: "The image crashes."}, ["--pr-number", 3], "error"),
        ({WAIVER: "\n"}, ["--pr-number", 2], "error"),
        ({"docs/waiver/README.md": "How to."}, [], "error"),
    ],
)
def test_waivers(tmp_path, files, arguments, level):
    outcome = lint(tmp_path, {FIXED_SCRIPT: PATCH} | files, *arguments)
    assert found(outcome) == [("engine-patch", level)]


def test_an_earlier_waiver_covers_the_file_that_it_names_until_that_is_edited(tmp_path):
    base = {FIXED_SCRIPT: PATCH, WAIVER: "It is applied in tiny_fp8_h200.sh."}
    reuse = lint(tmp_path / "a", {MASTER: ALPHA + config("beta")}, base=base)
    assert found(reuse) == [("engine-patch", "notice")]
    assert WAIVER in said(reuse)
    assert lint(tmp_path / "b", {FIXED_SCRIPT: PATCH * 2}, base=base).code == 1


@pytest.mark.parametrize("edit", [{}, {FIXED_SCRIPT: f"# A remark.\n{PATCH}"}])
def test_a_new_config_is_not_blamed_for_an_old_script(tmp_path, edit):
    outcome = lint(tmp_path, {MASTER: ALPHA + config("beta")} | edit, base={FIXED_SCRIPT: PATCH})
    assert found(outcome) == [("engine-patch", "notice")]


@pytest.mark.parametrize(("added", "levels"), [("", ["warning"]), ("b: 2\n", ["error", "warning"])])
def test_a_repeated_key_that_only_moved_is_old(tmp_path, added, levels):
    old = "a: 1\na: 2\nb: 1\n"
    outcome = lint(tmp_path, {RECIPE: f"# A remark.\n{old}{added}"}, base={RECIPE: old})
    assert found(outcome) == [("duplicate-key", level) for level in levels]


def test_a_table_of_flags_is_read(tmp_path):
    table = 'Tiny:\n  base_flags: "--json-model-override-args {index_topk_freq:4}"\n'
    outcome = lint(tmp_path, {"benchmarks/multi_node/amd_utils/models_vllm.yaml": table})
    assert found(outcome, "rule", "line") == [("architecture-override", 2)]


@pytest.mark.parametrize(
    ("body", "level"), [(PATCH, "error"), ("true\n", "warning"), ("bash patch_a.sh\n", "warning")]
)
def test_running_a_patch_script_is_as_grave_as_the_script(tmp_path, body, level):
    change = {FIXED_SCRIPT: 'bash "$(dirname "$0")/patch_a.sh"\n'}
    outcome = lint(tmp_path, change, base={"benchmarks/patch_a.sh": body})
    assert found(outcome, "file", "level") == [(FIXED_SCRIPT, level)]


def test_running_a_script_that_patches_the_harness(tmp_path):
    change = {"runners/patch_evals.py": "open('src/srtctl/a.py', 'w')\n"}
    assert found(lint(tmp_path, change | {FIXED_SCRIPT: "python3 runners/patch_evals.py\n"})) == []


def test_an_edited_python_patch_is_new_and_a_comment_is_not(tmp_path):
    path = "benchmarks/fix.py"
    old = "import vllm\nNEW = 'a'\nopen(vllm.__file__, 'w').write(NEW)\n"
    assert found(lint(tmp_path / "a", {path: f"# Why.\n{old}"}, base={path: old})) == []
    assert lint(tmp_path / "b", {path: old.replace("'a'", "'b'")}, base={path: old}).code == 1


@pytest.mark.parametrize(
    ("client", "refused"),
    [
        (CLIENT, True),
        (f"{CLIENT} # --use-chat-template", True),
        (f"{CLIENT} --use-chat-template=false", True),
        (f"{CLIENT} \\\n  --use-chat-template", False),
        (f'EXTRA=(--use-chat-template)\n{CLIENT} "${{EXTRA[@]}}"', False),
        (f"{CLIENT} --dsv4", False),
        (f"{CLIENT} --endpoint /v1/chat/completions", False),
    ],
)
def test_chat_template_in_a_script(tmp_path, client, refused):
    change = {MASTER: ALPHA + config("beta", DRAFTS), DRAFT_SCRIPT: f"{SERVE}{client}\n"}
    assert found(lint(tmp_path, change | {FIXED_SCRIPT: CLIENT})) == (
        [("chat-template", "error")] * refused
    )


def test_a_client_that_is_not_found_is_named_as_unchecked(tmp_path):
    outcome = lint(tmp_path, {MASTER: ALPHA + config("beta", DRAFTS)})
    assert found(outcome) == []
    assert {note["rule"] for note in outcome.json["unchecked"]} == {"chat-template", "engine-patch"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("benchmark: {type: sa-bench, use_chat_template: true}", []),
        ("benchmark: {type: sa-bench, use_chat_template: false}", [("chat-template", "error", 2)]),
        ("benchmark: {type: sa-bench}", [("chat-template", "warning", 2)]),
        (f"environment: {{{FORBIDDEN}: '1'}}", [("draft-precision", "error", 2)]),
        (f"environment: {{{FORBIDDEN}: '0'}} # {FORBIDDEN}: 1", []),
        (f"description: Runs without {FORBIDDEN}=1 or git apply x", []),
        ("args: {hf-overrides: {index_topk_freq: 4}}", [("architecture-override", "warning", 2)]),
        ("args: [--hf-overrides, '{\"a\": 1}']", [("architecture-override", "warning", 2)]),
        ("args: {hf-overrides: null, use_index_cache: false}", []),
        ("setup: |\n  true\n  pip install vllm", [("engine-patch", "error", 4)]),
    ],
)
def test_a_classic_recipe(tmp_path, line, expected):
    recipe = f"decode: {{speculative-algorithm: EAGLE}}\n{line}\n"
    outcome = lint(tmp_path, {MASTER: ALPHA + with_recipe("beta", block=FIXED), RECIPE: recipe})
    assert found(outcome, "rule", "level", "line") == expected


def test_a_setup_script_and_additional_settings_are_read(tmp_path):
    setup = "benchmarks/multi_node/srt-slurm-recipes/configs/deps.sh"
    master = ALPHA + with_recipe("beta", f"{FORBIDDEN}=1", block=FIXED)
    change = {MASTER: master, RECIPE: "setup_script: deps.sh\n"}
    outcome = lint(tmp_path, change, base={setup: PATCH})
    assert found(outcome, "rule", "file") == [("draft-precision", MASTER), ("engine-patch", setup)]


def test_a_repeated_key_hides_nothing(tmp_path):
    outcome = lint(tmp_path, {RECIPE: "a: 1\na: 2\nargs: {use_index_cache: true}\n"})
    assert sorted(outcome.rules()) == ["architecture-override", "duplicate-key"]


def test_a_repeated_key_does_not_let_a_forbidden_setting_be_swept(tmp_path):
    recipe = f"a: 1\na: 2\nenv: {{{FORBIDDEN}: '1'}}\n"
    base = {MASTER: ALPHA + with_recipe("beta", block=FIXED), RECIPE: recipe}
    outcome = lint(tmp_path, sweeping("beta"), base=base)
    assert outcome.rules("error") == ["draft-precision"]
    assert "duplicate-key" in outcome.rules("warning")
    assert "No recipe" not in said(outcome, "unchecked")


def test_a_setting_can_be_forbidden_for_some_models(tmp_path):
    settings = "lint: {forbidden-by-model: {'*QUICK_REDUCE_QUANTIZATION': ['ti*']}}"
    script = "export A_QUICK_REDUCE_QUANTIZATION=NONE\nexport B_QUICK_REDUCE_QUANTIZATION=INT4\n"
    outcome = lint(tmp_path, {FIXED_SCRIPT: script}, base={"infx.yaml": settings})
    assert found(outcome, "rule", "level", "line") == [("architecture-override", "error", 2)]


@pytest.mark.parametrize("folder", ["", "inferencex-e2e/"])
def test_the_recipe_format_with_variants_and_a_shared_block(tmp_path, folder):
    path = "benchmarks/single_node/srt-slurm-recipes/d/r.yaml"
    shared = "configs/srt-recipes/fixed-sequence-single.yaml"
    bundle = (
        "base:\n  roles: {agg: {args: {speculative-algorithm: EAGLE}}}\n"
        "override_a: {benchmark: {env: {USE_CHAT_TEMPLATE: 'true'}}}\n"
        f"override_b:\n  roles: {{agg: {{env: {{{FORBIDDEN}: '1'}}}}}}\n"
    )
    items = [f"{DRAFTS}, srt-recipe: 'r.yaml:override_{name}'" for name in "ab"]
    files = START | {
        RUNNERS: CLUSTERS,
        MASTER: config("alpha", items[0], srt_recipe_dir="d"),
        path: bundle.partition("override_b")[0],
        shared: "benchmark:\n  env: {USE_CHAT_TEMPLATE: 'false'}\n",
    }
    files["docs/MODELS.md"] = files.pop("MODELS.md")
    master = config("alpha", *items, srt_recipe_dir="d", precision="bf16")
    base = dict.fromkeys(START) | {folder + name: text for name, text in files.items()}
    outcome = lint(tmp_path, {folder + MASTER: master, folder + path: bundle}, base=base)
    assert found(outcome, "rule", "file", "line") == [
        ("chat-template", folder + shared, 2),
        ("deprecated", folder + MASTER, 12),
        ("draft-precision", folder + path, 5),
    ]
    assert f"{folder}docs/MODELS.md:9" in said(outcome)
