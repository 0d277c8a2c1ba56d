"""`engine-patch`: the image must run as it was shipped, unless a waiver says why not."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.deployments import LintTarget
from infx_actions.checks.lint.reading.statements import quoted
from infx_actions.checks.lint.settings import LintSettings, first_file
from infx_actions.core.files import decode_leniently
from infx_actions.core.findings import Finding, Level
from infx_actions.core.project import Project

RULE = "engine-patch"


def engine_patch(deployment: LintTarget) -> Iterator[Remark]:
    for edit in deployment.statements.edits:
        message = (
            f"{quoted(edit.text)} {'patches' if edit.certain else 'may patch'} the engine. Run the "
            f"image as shipped, or file a waiver as `{deployment.rules.waivers}/<pull request>.md`."
        )
        level: Level = "error" if edit.certain else "warning"
        # An edited patch is a new one, though the line that applies it reads the same.
        content = hashlib.sha256(edit.content.encode(errors="replace")).hexdigest()
        subject = edit.script or " ".join(edit.text.split())
        yield Finding(RULE, level, edit.file, edit.line, message, subject, content)
    for name in deployment.unseen:
        yield Note(RULE, "unseen", f"The setup script `{name}` is not in this repository.")
    if not deployment.sources:
        yield Note(RULE, "unseen", f"No recipe or script was found for `{deployment.name}`.")


def find_waiver(
    project: Project, rules: LintSettings, number: int | None, changed: Iterable[str]
) -> str:
    """The path of this change's waiver. Before it has a number, any that it adds counts."""
    named = (re.search(rf"{re.escape(rules.waivers)}/(\d+)\.md$", path) for path in sorted(changed))
    for name in [number] if number else [match[1] for match in named if match]:
        found = first_file(project, [f"{rules.waivers}/{name}.md"])
        if found and decode_leniently(found[1]).strip():
            return found[0]
    return ""


def earlier_waivers(project: Project, rules: LintSettings, files: set[str]) -> dict[str, str]:
    """For each of the files, a waiver that holds its name."""
    folders = {project.path(rules.waivers), rules.waivers} if files else set()
    found: dict[str, str] = {}
    for waiver in sorted(path for folder in folders for path in project.revision.files(folder)):
        if re.search(r"/\d+\.md$", waiver):
            text = decode_leniently(project.revision.read(waiver) or b"")
            names = {word.rstrip(".") for word in re.findall(r"[\w.-]+", text)}
            found |= {file: waiver for file in files if posixpath.basename(file) in names}
    return found


def waived(finding: Finding, waiver: str) -> Finding:
    if finding.rule != RULE or not waiver:
        return finding
    message = f"`{waiver}` waives the patch in {quoted(finding.subject)}."
    return replace(finding, level="notice", message=message)
