"""Check 15: the images and lists of points that a description quotes, against the configs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from infx_actions.checks.lint.rules.engines import plain_image
from infx_actions.core.text import plural
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.pulls.signoff.case import Case
from infx_actions.pulls.signoff.verdict import Result, some

_LIST = re.compile(r"\[ *(\d{1,6}(?: *, *\d{1,6})+) *\]")
_ABOUT_POINTS = re.compile(r"(?i)conc|point|\bc\d|并发")


def check_description(case: Case) -> Result:
    submission = case.submission
    text, jobs, before = submission.description, submission.jobs, submission.base_jobs
    claims = [*_images(text, jobs, before), *_lists(text, jobs, before)] if jobs else []
    faults = [*filter(None, claims), *(f.message for f in submission.language_findings)]
    if faults:
        return Result("WARN", some(faults))
    if not claims:
        return Result("N/A", "It quotes no image or list of points; its prose was not checked.")
    counted = plural(len(claims), "quoted image or list", "quoted images and lists")
    return Result("PASS", f"The configs agree with {counted}; its prose was not checked.")


def _images(text: str, jobs: list[MatrixJob], before: list[MatrixJob]) -> Iterator[str]:
    """A fault, or nothing, for each image repository that the text gives a tag of."""
    old, new = _tags(before), _tags(jobs)
    for name, tags in new.items():
        pattern = rf"(?<![\w-]){re.escape(name)}:(\w[\w.-]*\w|\w)"
        quoted = set(re.findall(pattern, text.replace("#", "/")))
        # A description gives the image it leaves, and may shorten either or name another's.
        current = {tag for tag in quoted if any(own.startswith(tag) for own in tags)}
        if current:
            yield ""
        elif stray := sorted(quoted - old[name]):
            yield f"It names `{name}:{stray[0]}`, but the configs run `{name}:{min(tags)}`."


def _tags(jobs: Iterable[MatrixJob]) -> defaultdict[str, set[str]]:
    tags = defaultdict(set)
    for job in jobs:
        name, _, tag = plain_image(job.image).partition("@")[0].rpartition(":")
        if name:
            tags[name].add(tag)
    return tags


def _lists(text: str, jobs: list[MatrixJob], before: list[MatrixJob]) -> Iterator[str]:
    old, new = _point_sets(before), _point_sets(jobs)
    known = [*old.values(), *new.values()]
    known += [points ^ old.get(key, set()) for key, points in new.items()]
    for line in filter(_ABOUT_POINTS.search, text.split("\n")):
        for found in _LIST.finditer(line):
            fits = {int(number) for number in found[1].split(",")} in known
            yield "" if fits else f"No config runs, ran, gains or drops the points `{found[0]}`."


def _point_sets(jobs: Iterable[MatrixJob]) -> dict[tuple[object, ...], set[int]]:
    """The concurrencies of each item, topology, workload and config."""
    sets: defaultdict[tuple[object, ...], set[int]] = defaultdict(set)
    for job in jobs:
        scenario = (job.config_key, job.workload_name)
        for key in (job.item.written.path, (*scenario, job.topology), scenario, (job.config_key,)):
            sets[key].update(job.concurrencies)
    return sets
