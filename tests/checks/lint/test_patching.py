"""How scripts, Python programs and patch files are graded as edits of the engine."""

import random

import pytest

from infx_actions.checks.lint.patching.files import patch_file_edits, python_file_edits
from infx_actions.checks.lint.patching.places import Places
from infx_actions.checks.lint.patching.shell_edits import script_edits
from infx_actions.checks.lint.reading.shell import read_script
from infx_actions.checks.lint.settings import lint_settings
from infx_actions.core.settings import Settings

RULES = lint_settings(Settings())
PLACES = Places(RULES)
PACKAGES = "/usr/lib/python3/dist-packages"
HARNESS = "git clone https://example.com/srt-slurm.git tool\ncd tool\n"


def python(*lines, call="python3 -"):
    return "\n".join([f"{call} <<'END'", *lines, "END"])


def graded(script):
    edits = script_edits(read_script(f"{script}\nserve\n", "f").commands, RULES, PLACES)
    return "certain" if any(edit.certain for edit in edits) else "possible" if edits else "harmless"


CERTAIN = [
    python("f = Path(find_spec('vllm').origin).parent / 'a.py'", "f.write_text('')"),
    python("import vllm.worker as w", "with open(w.__file__, mode='a') as f: f.write('')"),
    python("def fix(p): p.write_text('')", "def root(): return Path(vllm.__file__)", "fix(root())"),
    python(f"for p, new in {{'{PACKAGES}/a.py': ''}}.items(): open(p, 'w').write(new)"),
    python("shutil.copy('mine.py', site.getsitepackages()[0] + '/vllm/a.py')"),
    python("open(sys.argv[2], 'w')", call="$PY - in.txt /sgl-workspace/sglang/a.py"),
    f"export T={PACKAGES}/vllm/a.py\n" + python("open(os.environ['T'], 'w')"),
    "python3 -c \"\nimport atom\nopen(atom.__file__, 'w').write('')\n\"",
    'R="$(' + python("import vllm; print(vllm.__path__[0])") + '\n)"\ncp a.py "$R/a.py"',
    'where() {\n python3 -c "import $1; print($1.__file__)"\n}\nF=$(where vllm)\nsed -i s/a/b/ $F',
    f'fix() {{\n  local file="$1"\n  sed -i s/a/b/ "$file"\n}}\nfix {PACKAGES}/vllm/a.py',
    f"find {PACKAGES}/vllm -name '*.py' -exec sed -i s/a/b/ {{}} +",
    "cd /sgl-workspace/sglang\ncp /tmp/a.py python/sglang/a.py",
    "git -C /sgl-workspace/sglang checkout fast",
    "git clone https://example.com/me/aiter.git /tmp/k\n(cd /tmp/k && pip install -e .)",
    "srun --ntasks 1 bash -c 'true; pip install -U sglang'",
    'WANTED=(numpy "vllm==1")\n"$PY" -m pip install "${WANTED[@]}"',
    "cat > hook/sitecustomize.py <<END\nimport vllm\nEND",
    "cat > fix <<END\n--- a/vllm/a.py\n+++ b/vllm/a.py\nEND",
    f"{HARNESS}patch -p1 -d {PACKAGES} < fix",
]
POSSIBLE = [
    "python3 /configs/patches/numa_fix.py",
    python("import vllm", "print(vllm.__file__)", "Path(somewhere()).write_text('')"),
    python("import sglang.srt.layers as layers", "layers.forward = faster"),
    python("import vllm", "open(vllm.__file__, 'w').write($NEW)"),
    "git clone https://example.com/tool.git\ncd tool\ngit apply ../fix",
    "git clone https://example.com/LMCache.git\ncd LMCache\npip install -e .",
    "export PYTHONPATH=/src/sglang/python:$PYTHONPATH",
    "uv pip install --python client/bin/python vllm",
]
HARMLESS = [
    "git diff > changes.diff",
    "git format-patch -1 --stdout > last.patch; cp last.patch /logs",
    "git apply --check fix.patch",
    "apt-get install -y patch; command -v patch",
    f"{HARNESS}git show abc123 -- src/a.sh | git apply -",
    f"{HARNESS}git cherry-pick abc123\nsed -i s/a/b/ src/a.py\npip install -e .",
    "find recipes/vllm -name '*.yaml' -exec sed -i -e /A/d -e s/a/b/ {} +",
    "find recipes -name '*.yml' | xargs sed -i /A/d",
    'for f in recipes/*.yaml; do sed -i /A/d "$f"; done',
    f"sed -i 's|{PACKAGES}|/lib|' recipe.yaml",
    f"sed -i s/a/b/ {PACKAGES}/lm_eval/api.py",
    "(cd /sgl-workspace/sglang && git log -1)\ncp a.py b.py",
    "cd /sgl-workspace/sglang\nserve > result.json",
    f"V=$(cat {PACKAGES}/vllm/version)\necho > $V.txt",
    f"PRELOAD={PACKAGES}/torch/a.so:{PACKAGES}/torch/b.so",
    "python3 -m venv --system-site-packages env > /vllm-workspace/out.json",
    "export PYTHONPATH=/sgl-workspace/aiter:$PYTHONPATH",
    "cat <<END\npip install vllm\nEND",
    python("import vllm", "print(open(vllm.__file__).read())"),
    python("import lm_eval", "open(lm_eval.__file__, 'w')"),
    python("import vllm.benchmarks.serve as s", "open(s.__file__, 'w')"),
    python("Path(__file__).with_name('a.json').write_text('vllm')"),
]


@pytest.mark.parametrize(
    ("grade", "scripts"), [("certain", CERTAIN), ("possible", POSSIBLE), ("harmless", HARMLESS)]
)
def test_scripts(grade, scripts):
    assert [(graded(script), script) for script in scripts if graded(script) != grade] == []


def test_what_is_read_from_the_engine_is_no_path_into_it():
    script = python("import vllm", "v = Path(vllm.__file__).read_text()", "open(v, 'w')")
    assert graded(script) == "possible"


@pytest.mark.parametrize(
    ("path", "edited", "is_patch"),
    [
        ("runners/fix.patch", "src/srtctl/backends/vllm.py", False),
        ("runners/srt-slurm-ports.patch", "src/ports.py", False),
        ("runners/srt-slurm-ports.patch", "vllm/config.py", True),
        ("benchmarks/srt-slurm-recipes/fix.patch", "csrc/a.cu", True),
    ],
)
def test_a_patch_file_is_judged_by_what_it_edits(path, edited, is_patch):
    assert bool(patch_file_edits(f"--- a/{edited}\n+++ b/{edited}\n", path, PLACES)) == is_patch


def test_the_commands_that_a_python_file_runs():
    source = "import subprocess\nsubprocess.run([sys.executable, '-m', 'pip', 'install', 'vllm'])"
    assert [(e.line, e.certain) for e in python_file_edits(source, "f", RULES, PLACES)] == [
        (2, True)
    ]


def test_any_mixture_is_graded_at_lines_of_its_own():
    rng, scripts = random.Random(5), CERTAIN + POSSIBLE + HARMLESS
    for _ in range(300):
        pieces = (rng.choice(scripts) for _ in range(3))
        text = "".join(p[rng.randrange(4) : rng.randrange(len(p) + 9)] + "\n" for p in pieces)
        edits = script_edits(read_script(text, "f").commands, RULES, PLACES)
        assert all(1 <= edit.line <= text.count("\n") for edit in edits), text
