"""`architecture-override` and `draft-precision`: settings that may change the model itself."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from infx_actions.checks.lint.outcome import Remark
from infx_actions.checks.lint.reading.deployments import LintTarget


def architecture_override(deployment: LintTarget) -> Iterator[Remark]:
    rule, rules = "architecture-override", deployment.rules
    found = deployment.enabled(*rules.architecture_overrides)
    for setting in found:
        # A key within a flagged setting is shown with it.
        if not any(
            s.line == setting.line and (setting.written in s.value or setting.parent == s.written)
            for s in found
        ):
            message = (
                f"{setting} can change the model's architecture. Remove it, or explain in the "
                "sign-off why it removes no FLOPs."
            )
            yield setting.finding(rule, "warning", message)
    prefix = deployment.job.model_prefix if deployment.job else ""
    for name, models in rules.forbidden_by_model.items():
        if prefix and any(fnmatchcase(prefix, model) for model in models):
            for setting in deployment.enabled(name):
                message = f"{setting} is not allowed for `{prefix}`. Switch it off."
                yield setting.finding(rule, "error", message, prefix)


def draft_precision(deployment: LintTarget) -> Iterator[Remark]:
    rule, rules = "draft-precision", deployment.rules
    # A recipe or a config says whether a draft runs. A script by itself may serve any of them.
    may_draft = deployment.speculative or not (deployment.job or deployment.has_recipe)
    for setting in deployment.enabled(*rules.forbidden_draft_settings) if may_draft else ():
        message = (
            f"{setting} makes any draft run below the precision that it ships with. Remove it."
        )
        if setting.is_literal and deployment.speculative:
            yield setting.finding(rule, "error", message, "forbidden")
        else:
            yield setting.finding(rule, "warning", message)
    if deployment.speculative:
        for setting in deployment.enabled(*rules.draft_precision_settings):
            message = (
                f"{setting} can lower the draft's precision. Remove it, or state in the sign-off "
                "the precision that the draft ships with and runs at."
            )
            yield setting.finding(rule, "warning", message)
