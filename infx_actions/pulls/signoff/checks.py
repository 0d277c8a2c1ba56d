"""Every check, in order."""

from infx_actions.pulls.signoff import optional_checks, rule_checks, signer_checks, sweep_checks
from infx_actions.pulls.signoff.case import Case
from infx_actions.pulls.signoff.description import check_description
from infx_actions.pulls.signoff.verdict import Result

_CHECKS = {
    0: signer_checks.check_owner,
    1: sweep_checks.check_sweep,
    2: sweep_checks.check_evals,
    3: signer_checks.check_recipe,
    4: signer_checks.check_reuse,
    6: rule_checks.check_engines,
    7: rule_checks.check_deprecated,
    8: rule_checks.check_architecture,
    9: rule_checks.check_chat_template,
    10: rule_checks.check_patches,
    11: rule_checks.check_acceptance,
    12: rule_checks.check_append_only,
    13: rule_checks.check_draft_precision,
    14: sweep_checks.check_pareto,
    15: check_description,
}
# A check of submission rules is left out if none of them runs.
_RULES_OF = {
    6: {"upstream-image", "engine-first"},
    7: {"deprecated"},
    8: {"architecture-override"},
    9: {"chat-template"},
    10: {"engine-patch"},
    11: {"golden-al"},
    13: {"draft-precision"},
}
_LEFT_OUT = Result("N/A", "This repository does not have this check.")
_OPTIONAL_CHECKS = {
    16: optional_checks.check_overview,
    17: optional_checks.check_metrics,
    18: optional_checks.check_consistency,
}


def run_checks(case: Case) -> tuple[Result, ...]:
    results = {
        number: _LEFT_OUT._replace(is_shown=False) if _is_left_out(case, number) else check(case)
        for number, check in _CHECKS.items()
    }
    # Rows are numbered without gaps, so a check that is off stands below a later one that is on.
    last = max(case.signed.optional_checks, default=0)
    for number, check in _OPTIONAL_CHECKS.items():
        if number in case.signed.optional_checks:
            results[number] = check(case)
        elif number < last:
            results[number] = _LEFT_OUT
    results[5] = signer_checks.check_checklist(case, results)
    return tuple(result for _, result in sorted(results.items()))


def _is_left_out(case: Case, number: int) -> bool:
    if number in _RULES_OF:
        return _RULES_OF[number].isdisjoint(case.rules.standard_rules)
    return number in case.settings.skipped_checks
