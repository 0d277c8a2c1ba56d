"""Checks 0 to 15, in order."""

from infx_actions.signoff import rule_checks, signer_checks, sweep_checks
from infx_actions.signoff.case import Case
from infx_actions.signoff.description import check_description
from infx_actions.signoff.verdict import Result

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


def run_checks(case: Case) -> tuple[Result, ...]:
    results = {number: check(case) for number, check in _CHECKS.items()}
    results[5] = signer_checks.check_checklist(case, results)
    return tuple(result for _, result in sorted(results.items()))
