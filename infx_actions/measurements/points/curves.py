"""Which measurements form a curve. The comparison and the frontier check both ask here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.measurement import Measurement


def by_curve(
    measurements: Iterable[Measurement], framework_aliases: Mapping[str, str]
) -> dict[Key, list[Measurement]]:
    """The measurements of each curve.

    Image, layout and offload never split a curve. Video results are on none.
    """
    curves: defaultdict[Key, list[Measurement]] = defaultdict(list)
    for each in measurements:
        if each.deployment.workload.makes_tokens:
            curves[each.curve_key(framework_aliases)].append(each)
    return curves
