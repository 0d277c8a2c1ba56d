"""Video jobs that leave a bundle and no row. A bundle is known by its artifact's name alone."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from infx_actions.measurements.points.coverage import Coverage
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.planned import PlannedPoint
from infx_actions.measurements.points.settings import MeasurementSettings


def bundles_among(artifact_names: Iterable[str], settings: MeasurementSettings) -> list[str]:
    prefix = settings.video_bundle_prefix
    return [name for name in artifact_names if prefix and name.startswith(prefix)]


def given_bundles(
    coverage: Coverage[Measurement], bundles: Collection[str]
) -> Coverage[Measurement]:
    """The coverage, once the run's video bundles are known.

    A point with no bundle is missing. One that has a bundle stays unchecked.
    """

    def has_bundle(point: PlannedPoint) -> bool:
        return any(name.endswith(point.fingerprint) for name in bundles)

    without = (point for point in coverage.unchecked if not has_bundle(point))
    return replace(
        coverage,
        missing=(*coverage.missing, *without),
        unchecked=tuple(filter(has_bundle, coverage.unchecked)),
    )
