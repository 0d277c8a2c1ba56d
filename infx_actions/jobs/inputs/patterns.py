"""The patterns of `dispatch.inputs`, where no job is known to fill their placeholders."""

from collections.abc import Iterable, Iterator

from infx_actions.jobs.running.placeholders import fill, unknown_placeholders


def for_any_job(patterns: Iterable[str]) -> Iterator[str]:
    """The patterns with `*` for each placeholder."""
    for pattern in patterns:
        yield fill(pattern, dict.fromkeys(unknown_placeholders(pattern, {}), "*"))
