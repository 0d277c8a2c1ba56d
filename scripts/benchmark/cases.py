"""What is timed: a repository's own files, copied, with changes made up on top of them."""

import re
from pathlib import Path

from infx_actions.checks.changelog.blocks import appended, split_blocks
from infx_actions.checks.changelog.draft import entry_text
from infx_actions.checks.golden.library import Library
from infx_actions.checks.lint.reading.deployments import Reader
from infx_actions.checks.lint.settings import lint_settings
from infx_actions.core.errors import InfxError
from infx_actions.core.files import decode, write_bytes
from infx_actions.core.git import Git
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.planning.advice.recipes import recipe_findings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.expansion.expand import expand
from scripts.benchmark.measure import TimedCommand

YARDSTICK = "yardstick"
SCALE = 10
SAFE_LOAD = "import sys, yaml\nfor path in sys.argv[1:]: yaml.safe_load(open(path, 'rb'))"
_IMAGE = re.compile(r"""(image: *["']?)""")
_AS_NOBODY = ("-c", "user.name=infx", "-c", "user.email=infx@example.invalid")


def build_cases(fleet: Fleet, scratch: Path) -> list[TimedCommand]:
    """Each case at the repository's size, and its twin at `SCALE` times that."""
    masters = [document.file for document in fleet.documents]
    cases = [TimedCommand(YARDSTICK, scratch / "1", ["-c", SAFE_LOAD, *masters])]
    for times in (1, SCALE):
        folder, suffix = scratch / str(times), f", {times}x" if times > 1 else ""
        _build_repository(fleet, folder, times)
        refs = {
            count: ["--base-ref", "base", "--head-ref", f"entries-{count}"] for count in (1, 10)
        }
        commands = {
            "matrix full-sweep": ["matrix", "full-sweep"],
            "plan, one entry": ["plan", *refs[1]],
            "changelog check, one entry": ["changelog", "check", *refs[1]],
            "plan, ten entries": ["plan", *refs[10]],
            # After a merge errors only warn, so a repository's own faults stop nothing.
            "lint, every image": [
                "lint",
                "--after-merge",
                "--base-ref",
                "base",
                "--head-ref",
                "images",
            ],
        }
        cases += [
            TimedCommand(name + suffix, folder, ["-m", f"infx_actions.{module}", *arguments])
            for name, (module, *arguments) in commands.items()
        ]
    return cases


def _build_repository(fleet: Fleet, folder: Path, times: int) -> None:
    project, layout = fleet.project, fleet.project.layout
    trees = (layout.single_node_recipes, layout.multi_node_recipes, layout.shared_recipe_blocks)
    paths = [path for tree in trees for path in project.revision.files(project.path(tree))]
    paths += _read_by_lint(fleet)
    for path in [*paths, SETTINGS_FILE, project.path(layout.runners)]:
        if (data := project.revision.read(path)) is not None:
            write_bytes(folder / path, data)
    changelog = project.path(layout.changelog)
    history = project.revision.read(changelog) or b""
    repeats = [block.text for block in split_blocks(decode(history, changelog)).blocks] * (
        times - 1
    )
    history = appended(history, repeats)
    git = Git(folder)
    git.run("init", "--quiet")
    for count, tag in ((0, "base"), (1, "entries-1"), (10, "entries-10")):
        keys = _spread(fleet, count)
        for document in fleet.documents:
            lines = document.text.split("\n")
            for key in keys & document.data.keys():
                at = document.line([key, "image"]) - 1
                lines[at] = _IMAGE.sub(r"\1next-", lines[at], count=1)
            copies = (_renamed(document.text, copy) for copy in range(1, times))
            text = re.sub(r"(?m)^(?:---|\.\.\.) *$", "", "\n".join([*lines, *copies]))
            write_bytes(folder / document.file, text.encode())
        entries = (
            {"config-keys": [key], "description": ["Move to the next image."], "pr-link": "XXX"}
            for key in sorted(keys)
        )
        write_bytes(folder / changelog, appended(history, [*map(entry_text, entries)]))
        _commit(git, tag)
    git.run("checkout", "--quiet", "base", "--", ".")
    for document in fleet.documents:
        text = (folder / document.file).read_bytes().decode()
        write_bytes(folder / document.file, _IMAGE.sub(r"\1next-", text).encode())
    _commit(git, "images")


def _commit(git: Git, tag: str) -> None:
    """Tag the files as they are. Every commit but `base` is a child of that."""
    git.run("add", "--all", "--force")
    tree = git.text("write-tree")
    parent = [] if tag == "base" else ["-p", "base"]
    commit = git.text(*_AS_NOBODY, "commit-tree", "--no-gpg-sign", *parent, "-m", tag, tree)
    git.run("update-ref", f"refs/tags/{tag}", commit)


def _read_by_lint(fleet: Fleet) -> list[str]:
    project, rules = fleet.project, lint_settings(fleet.project.settings)
    references = [*map(project.path, rules.models_files), *Library(project).files]
    return [*references, *Reader(fleet, rules).script_paths]


def _spread(fleet: Fleet, count: int) -> set[str]:
    """Configs that can be planned, from all over the files, so that no edit is a cheap one."""
    configs = (fleet.config(key) for key in fleet.keys)
    usable = [
        config.key
        for config in configs
        if expand([config]) and all(f.level != "error" for f in recipe_findings(fleet, config))
    ]
    if not usable:
        raise InfxError("No config can be planned. `infx matrix check` says why.")
    return {usable[len(usable) * (2 * index + 1) // (2 * count)] for index in range(count)}


def _renamed(text: str, copy: int) -> str:
    """Other keys and other models, so that a copy repeats no point."""
    text = re.sub(r"""(?m)^(["']?)(?=\w)""", rf"\1copy{copy}-", text)
    return re.sub(r"""(?m)^( +model-prefix: *["']?)""", rf"\1copy{copy}-", text)
