"""The secrets that jobs take, in the workflows. GitHub gives a job only those named there."""

import re
from collections.abc import Iterable

# The shipped workflows pass this one, so its lines show where any other belongs.
_MODEL = "HF_TOKEN"
_PASSED = rf" +{_MODEL}: \$\{{\{{ secrets\.{_MODEL} \}}\}}\r?\n"
_DECLARED = rf" +{_MODEL}:\r?\n +required: false\r?\n"
_PLACES = re.compile(rf"(?m)^(?:{_PASSED}|{_DECLARED})")


def lacking_secrets(workflow: str, names: Iterable[str]) -> list[str]:
    """Empty too for a workflow that leads to no job."""
    if not _PLACES.search(workflow):
        return []
    return [name for name in names if not re.search(rf"secrets\.{name}\b", workflow)]


def passing_secrets(workflow: str, names: Iterable[str]) -> str:
    """The workflow, with each secret declared and passed wherever `HF_TOKEN` is."""
    added = lacking_secrets(workflow, names)

    def extended(place: re.Match[str]) -> str:
        return "".join(place[0].replace(_MODEL, name) for name in (_MODEL, *added))

    return _PLACES.sub(extended, workflow)
