"""Checks 6 to 13: the submission rules, and what the signer says where they need judgement."""

import re
from collections.abc import Iterator

from infx_actions.checks.lint.reading.statements import plain_name
from infx_actions.checks.lint.settings import RULES
from infx_actions.core.findings import Finding, errors
from infx_actions.core.text import listing, plural, shorten
from infx_actions.pulls.signoff.case import Case
from infx_actions.pulls.signoff.signer_checks import attested
from infx_actions.pulls.signoff.verdict import Result, gravest, some

# The signer answers a warning of these rules by naming its setting in the detail section.
_EXPLAINABLE = ("architecture-override", "draft-precision")
_DRAFT = re.compile(r"(?i)draft|\b(mtp|nextn|eagle3?|dspark|dflash)\b|草稿")
# After a hyphen it is part of a name, such as a config's or a checkpoint's.
_DATA_TYPE = re.compile(
    r"(?i)(?<![a-z0-9])(?<!\w[-_])((nv|mx)?(bf|fp|int|b?float)\d{1,2}|w\d+a\d+)(?!\d)"
)
_PRECISION = re.compile(
    r"(?i)precision|d(ata.?)?type|quant|weight|\b(ship|store|serve[sd]|stay)|精度|数据类型|量化|权重"
)


def check_engines(case: Case) -> Result:
    rules = ("upstream-image", "engine-first")
    if not case.submission.jobs:
        return unless_unread(case, "The change submits no config.")
    return _decided(case, 6, rules, "that these rules are met") or Result(
        "N/A", "These rules hold only on established hardware."
    )


def check_deprecated(case: Case) -> Result:
    result = _decided(case, 7, ("deprecated",), "that nothing is deprecated")
    return result or unless_unread(case, "The change submits no config.")


def check_architecture(case: Case) -> Result:
    if not case.submission.review.deployments:
        return unless_unread(case, "The change touches no config, recipe or script.")
    rule, claim = "architecture-override", "that no FLOPs are removed"
    evidence = _flagged(case, rule) or f"No known override was found. {_sources(case)}"
    return gravest([attested(case, 8, claim, evidence), *objections(case, 8, rule)])


def check_chat_template(case: Case) -> Result:
    result = _decided(case, 9, ("chat-template",), "that the chat template is used")
    return result or unless_unread(case, "Nothing in the change decodes speculatively.")


def check_patches(case: Case) -> Result:
    review, rule = case.submission.review, "engine-patch"
    if not review.deployments:
        return unless_unread(case, "The change touches no config, recipe or script.")
    results = [Result("PASS", f"No known way of patching was found. {_sources(case)}")]
    results += filter(None, [_decided(case, 10, (rule,), "that the engine runs as shipped")])
    if review.waiver and (patches := [f for f in review.findings if f.rule == rule]):
        name = "/".join(review.waiver.split("/")[-2:])
        if name in case.signed.details:
            results.append(attested(case, 10, "that the waiver covers the patch", located(patches)))
        else:
            results.append(Result("FAIL", f"The detail section does not link `{review.waiver}`."))
    return gravest(results)


def check_acceptance(case: Case) -> Result:
    result = _decided(case, 11, ("golden-al",), "that the golden value is used")
    return result or unless_unread(case, "No agentic job in the change decodes speculatively.")


def check_append_only(case: Case) -> Result:
    submission = case.submission
    if refusals := [fault for fault in submission.faults if fault.rule == "append-only"]:
        return Result("FAIL", located(refusals))
    if submission.faults:
        return Result("FAIL", "Not verified: the change cannot be planned; see Check 1.")
    if not submission.append_only:
        return Result("N/A", "No new changelog entry is `append-only`.")
    evidence = "The change only adds points, on the same image, and every earlier point is intact."
    if scripts := [f"`{d.name}`" for d in submission.review.deployments if not d.job]:
        claim = f"that the edits to {listing(dict.fromkeys(scripts), 3)} reach only the new points"
        return attested(case, 12, claim, evidence)
    return Result("PASS", evidence)


def check_draft_precision(case: Case) -> Result:
    rule = "draft-precision"
    results = list(objections(case, 13, rule))
    if not any(deployment.speculative for deployment in case.submission.review.deployments):
        return gravest([*results, unless_unread(case, "Nothing in the change runs a draft.")])
    if stated := draft_evidence(case.signed.details):
        flagged = _flagged(case, rule) or f"No known override was found. {_sources(case)}"
        reason = f"The signer states: `{shorten(stated, 300)}`. {flagged}"
        left_open = any(item.state != "ticked" for item in case.items_of(13))
        results.append(Result("WARN" if left_open else "ATTESTED", reason))
    else:
        reason = (
            "The detail section does not state the draft's precision. Name the draft, the data "
            "type that it ships in (such as BF16), and the one that it is served in."
        )
        results.append(Result("FAIL", reason))
    return gravest(results)


def draft_evidence(details: str) -> str:
    """The point of the detail section that speaks of the draft's precision, with a data type."""
    text = re.sub(r"https?://\S+", "", details).replace("`", "")
    # A point is a top-level list item or heading, with whatever stands below it.
    points = re.split(r"(?m)^(?:[-*+]|\d+\.|#+) ", text)
    signs = (_DRAFT, _DATA_TYPE, _PRECISION)
    return next((" ".join(p.split()) for p in points if all(s.search(p) for s in signs)), "")


def _decided(case: Case, check: int, rules: tuple[str, ...], claim: str) -> Result | None:
    """The result of rules that code can decide; None if they had nothing to look at."""
    notes = [note for note in case.submission.review.notes if note.rule in rules]
    texts = {
        kind: some(note.text for note in notes if note.kind == kind)
        for kind in ("verified", "unseen")
    }
    results = [result for rule in rules for result in objections(case, check, rule)]
    results += [Result("PASS", texts["verified"])] if texts["verified"] else []
    if texts["unseen"]:
        results.append(
            attested(case, check, claim, f"{texts['unseen']} {texts['verified']}".strip())
        )
    return gravest(results) if results else None


def objections(case: Case, check: int, rule: str) -> Iterator[Result]:
    review, explainable = case.submission.review, rule in _EXPLAINABLE
    found = [finding for finding in review.findings if finding.rule == rule]
    if failures := errors(found):
        yield Result("FAIL", located(failures))
    warnings = [finding for finding in found if finding.level == "warning"]
    if explainable:
        warnings = [finding for finding in warnings if not _is_explained(finding, case)]
    if warnings:
        yield Result("WARN", located(warnings))
    if old := errors(finding for finding in review.inherited if finding.rule == rule):
        yield Result("WARN", f"The base has this already: {located(old)}")
    for note in review.notes:
        if (note.rule, note.kind) == (rule, "no-reference"):
            yield Result("WARN", f"Not verified. {note.text}")
    excused = [f for f in review.inherited if f.rule == rule and f.level != "error"]
    if not (rule == "engine-patch" and review.waiver):
        excused += [finding for finding in found if finding.level == "notice" and finding.file]
    if excused and not explainable:
        evidence = f"The base branch has or allows it: {located(excused)}"
        yield attested(case, check, "that this is no breach", evidence)
    if unread := [finding for finding in review.findings if finding.rule not in RULES]:
        yield Result("FAIL" if errors(unread) else "WARN", f"Not verified. {located(unread[:1])}")


def _is_explained(finding: Finding, case: Case) -> bool:
    name = plain_name(finding.subject)
    return bool(name) and name in plain_name(case.signed.details)


def _flagged(case: Case, rule: str) -> str:
    review = case.submission.review
    found = [finding for finding in (*review.findings, *review.inherited) if finding.rule == rule]
    places = dict.fromkeys(f"`{f.subject}` at `{f.file}:{f.line}`" for f in found if f.subject)
    return f"Found: {listing(places, 3)}." if found else ""


def _sources(case: Case) -> str:
    deployments = case.submission.review.deployments
    read = {path for deployment in deployments for path in (deployment.file, *deployment.sources)}
    lacking = dict.fromkeys(f"`{d.name}`" for d in deployments if not d.sources)
    unseen = f" No recipe or script was found for {listing(lacking, 3)}." if lacking else ""
    return f"Read: {plural(len(read), 'file')}.{unseen}"


def unless_unread(case: Case, reason: str) -> Result:
    """What could not be read may be just what the check is about."""
    if unread := [f for f in errors(case.submission.review.findings) if f.rule not in RULES]:
        return Result("FAIL", f"Not verified. {located(unread[:1])}")
    return Result("N/A", reason)


def located(findings: list[Finding]) -> str:
    return some(f"`{f.file}:{f.line}`: {f.message}" if f.file else f.message for f in findings)
