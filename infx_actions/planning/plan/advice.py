"""The checks of configs, as they bear on one change."""

from collections import Counter
from dataclasses import replace

from infx_actions.core.document import dig
from infx_actions.core.findings import Finding, errors, with_levels
from infx_actions.planning.advice.configs import advice_on
from infx_actions.planning.configs.runners import CLUSTER
from infx_actions.planning.diff.comparison import Comparison


def config_advice(comparison: Comparison, selected: list[str]) -> list[Finding]:
    """What the change brings, and as warnings what its selected or edited configs had already."""
    keys = list(dict.fromkeys([*selected, *comparison.touched]))
    levels = comparison.head.project.settings.rule_levels
    findings = [_unless_in_use(finding, comparison) for finding in advice_on(comparison.head, keys)]
    findings = list(dict.fromkeys(with_levels(findings, levels)))
    to_run = set(selected)
    at_hand = to_run | comparison.edited.keys()
    if not errors(findings) and all(finding.subject in at_hand for finding in findings):
        # Each is shown as it is, old or new, which spares checking the base.
        return findings
    in_base = Counter(f.identity for f in dict.fromkeys(advice_on(comparison.base, keys)))
    shown = []
    for finding in findings:
        is_new = not in_base[finding.identity]
        # A missing recipe would fail a selected config's jobs, whoever lost it.
        if is_new or (finding.rule == "recipe-missing" and finding.subject in to_run):
            shown.append(finding)
            continue
        in_base[finding.identity] -= 1
        if finding.subject in at_hand:
            shown.append(finding.at_most_warning("The base has this fault too."))
    return shown


def _unless_in_use(finding: Finding, comparison: Comparison) -> Finding:
    """A cluster's runners often carry its bare name too, though the runners file omits it."""
    if finding.rule != "unknown-runner":
        return finding
    base, label = comparison.base, comparison.head.config(finding.subject).data["runner"]
    if base.runners.knows(label) or not comparison.head.runners.knows(CLUSTER + label):
        return finding
    configs = (document.data[key] for key, (document, *_) in base.sources.items())
    if not any(dig(config, "runner") == label for config in configs):
        return finding
    return replace(finding, level="notice", message=f"{finding.message} The base uses it too.")
