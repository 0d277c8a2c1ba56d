"""What a job uploads, as the outputs that the run-job action passes to upload-artifact."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from infx_actions.jobs.dispatch.names import FILE_NAME_BYTES, file_safe
from infx_actions.jobs.running.placeholders import fill
from infx_actions.jobs.running.settings import JobSettings

# The job copies these aside once it has judged them. Others are uploaded from where they stand.
SET_ASIDE = ("result", "eval", "refused")
_NAMED_STEPS = (*SET_ASIDE, "raw", "logs")
# A composite action cannot loop, so it has this many steps for all other artifacts.
MOST_EXTRAS = 6


class Upload(NamedTuple):
    # The action's step that uploads it.
    step: str
    name: str
    # Absolute, in upload-artifact's syntax.
    patterns: list[str]

    def files(self, top: Path) -> dict[Path, Path]:
        """Each file by its path in the artifact, which starts at the patterns' common ancestor.

        `top` is a folder around the patterns, whose own name is no pattern.
        """
        files: set[Path] = set()
        searched = []
        for line in self.patterns:
            pattern = os.path.relpath(line.removeprefix("!"), top)
            matches = [top / name for name in glob.glob(pattern, root_dir=top, recursive=True)]
            found = {file for m in matches for file in (m, *m.rglob("*")) if file.is_file()}
            if line.startswith("!"):
                files -= found
            else:
                files |= found
                searched.append(top / _before_wildcards(Path(pattern)))
        start = Path(os.path.commonpath(searched or [top]))
        return {
            file.relative_to(start.parent if start.is_file() else start): file for file in files
        }


def extra_kinds(settings: JobSettings) -> list[str]:
    artifacts = settings.artifacts
    return [kind for kind in artifacts if kind not in _NAMED_STEPS and artifacts[kind].files]


def uploads(
    settings: JobSettings, placeholders: Mapping[str, str], staging: Path, passed: bool
) -> list[Upload]:
    safe = {name: file_safe(value) for name, value in placeholders.items()}
    steps = {kind: f"extra-{n}" for n, kind in enumerate(extra_kinds(settings), 1)}
    found = []
    for kind, artifact in settings.artifacts.items():
        if kind in SET_ASIDE:
            patterns = [str(path) for path in staging.glob(kind)]
        else:
            patterns = [_below(placeholders["folder"], fill(p, safe)) for p in artifact.files]
        name = _name(artifact.name, safe)
        # Placeholders may leave a name that, as a folder, would be the one around it.
        if patterns and name.strip(".") and (passed or artifact.after_failure):
            found.append(Upload(steps.get(kind, kind), name, patterns))
    return found


def artifact_names(settings: JobSettings, placeholders: Mapping[str, str]) -> dict[str, str]:
    """By kind, every artifact that a job which passed may have left."""
    safe = {name: file_safe(value) for name, value in placeholders.items()}
    return {
        kind: _name(artifact.name, safe)
        for kind, artifact in settings.artifacts.items()
        if artifact.name and kind != "refused" and (artifact.files or kind in SET_ASIDE)
    }


def as_outputs(found: list[Upload]) -> dict[str, str]:
    outputs = {}
    for upload in found:
        outputs[f"{upload.step}-name"] = upload.name
        outputs[f"{upload.step}-path"] = "\n".join(upload.patterns)
    return outputs


def _before_wildcards(pattern: Path) -> Path:
    return next(path for path in (pattern, *pattern.parents) if not glob.has_magic(str(path)))


def _below(folder: str, pattern: str) -> str:
    """upload-artifact reads `!` as an exclusion only at the start of a line."""
    if pattern.startswith("!"):
        return f"!{folder}/{pattern[1:]}"
    return f"{folder}/{pattern}"


def _name(template: str, placeholders: Mapping[str, str]) -> str:
    """A download makes a folder of the name. Other parts give way, so that R stays whole."""
    name = fill(template, placeholders)
    if len(name) <= FILE_NAME_BYTES:
        return file_safe(name)
    short = {key: value[:40] for key, value in placeholders.items()}
    return file_safe(fill(template, short | {"RESULT_FILENAME": placeholders["RESULT_FILENAME"]}))
