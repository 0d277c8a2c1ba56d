"""The secrets that jobs take, in the workflows. GitHub gives a job only those named there."""

import re
from collections.abc import Iterable

from infx_actions.jobs.running.environment import SECRET_BUNDLE

# The shipped workflows pass this one, so its lines show where any other belongs.
_MODEL = "HF_TOKEN"
_PASSED = rf" +{_MODEL}: \$\{{\{{ secrets\.{_MODEL} \}}\}}\r?\n"
_DECLARED = rf" +{_MODEL}:\r?\n +required: false\r?\n"
_PLACES = re.compile(rf"(?m)^(?:(?P<passed>{_PASSED})|{_DECLARED})")
# A called workflow takes only the secrets that it declares, so ours take all others as one.
_CALLS_SWEEP = re.compile(r"uses: \S+/\.github/workflows/sweep\.yml")
_BUNDLE = re.compile(rf"(?m)^ +{SECRET_BUNDLE}: .*\n")


def lacking_secrets(workflow: str, names: Iterable[str]) -> list[str]:
    """The secrets that a workflow fails to pass on; none if it leads to no job."""
    if not _PLACES.search(workflow):
        return []
    return [name for name in names if not re.search(rf"secrets\.{name}\b", workflow)]


def passing_secrets(workflow: str, names: Iterable[str]) -> str:
    """The workflow, with each secret declared and passed wherever `HF_TOKEN` is."""
    if not (added := lacking_secrets(workflow, names)):
        return workflow
    bundled = [*dict.fromkeys(re.findall(r"toJSON\(secrets\.(\w+)\)", workflow)), *added]
    calls_sweep = bool(_CALLS_SWEEP.search(workflow))

    def extended(place: re.Match[str]) -> str:
        if calls_sweep and place["passed"]:
            return place[0] + re.sub(r"\S[^\r\n]*", _bundle(bundled), place[0])
        return "".join(place[0].replace(_MODEL, name) for name in (_MODEL, *added))

    return _PLACES.sub(extended, _BUNDLE.sub("", workflow) if calls_sweep else workflow)


def _bundle(names: Iterable[str]) -> str:
    """One line, since GitHub would mask each line of a secret by itself, even a brace."""
    pairs = ", ".join(f'"{name}": ${{{{ toJSON(secrets.{name}) }}}}' for name in names)
    return f"{SECRET_BUNDLE}: '{{ {pairs} }}'"
