"""Which of a job's artifacts counts, when the job was run more than once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

# A name holds its runner too, so a job that is run again may leave a second artifact.
_NAME = re.compile(r"(bmk|eval)_.*?(?:_attempt([0-9]{1,9}))?_([0-9a-f]{8})")
# November's eval artifacts go on with the framework, the suite and the run's attempt.
_LONG_EVAL_NAME = re.compile(r"eval_.*_([0-9a-f]{8})_[^_]*_.*_([0-9]{1,4})")


@dataclass(frozen=True, slots=True)
class Attempt:
    artifact: str
    # The artifact's kind and the job's id.
    job: tuple[str, str]
    # A first attempt has no number in its name, and neither has any from the first release.
    number: int


def attempt_of(artifact: str) -> Attempt | None:
    """The job and attempt in the name of a benchmark or eval artifact; None for other names."""
    if found := _NAME.fullmatch(artifact):
        return Attempt(artifact, (found[1], found[3]), int(found[2] or 1))
    if found := _LONG_EVAL_NAME.fullmatch(artifact):
        return Attempt(artifact, ("eval", found[1]), int(found[2]))
    return None


def repeated_jobs(artifacts: Iterable[str]) -> list[list[Attempt]]:
    """The attempts of each job that left more than one artifact."""
    jobs: defaultdict[tuple[str, str], list[Attempt]] = defaultdict(list)
    for attempt in filter(None, map(attempt_of, dict.fromkeys(artifacts))):
        jobs[attempt.job].append(attempt)
    return [attempts for attempts in jobs.values() if len(attempts) > 1]


def superseded(artifacts: Iterable[str], created: Mapping[str, str]) -> dict[str, str]:
    """Each artifact that is known to be from an earlier attempt, with the one that replaces it.

    Names decide. Between equal numbers, `created` does: GitHub's time of each artifact.
    """
    replaced: dict[str, str] = {}
    for attempts in repeated_jobs(artifacts):
        highest = max(attempt.number for attempt in attempts)
        newest = [attempt.artifact for attempt in attempts if attempt.number == highest]
        if all(created.get(name) for name in newest):
            latest = max(created[name] for name in newest)
            newest = [name for name in newest if created[name] == latest]
        replaced |= {a.artifact: newest[0] for a in attempts if a.artifact not in newest}
    return replaced
