"""Checks 0, 3, 4 and 5: who signed, and what they wrote."""

from collections.abc import Iterable, Iterator, Mapping

from infx_actions.core.text import listing, plural, shorten
from infx_actions.pulls.signoff.case import Case
from infx_actions.pulls.signoff.checklist import Match
from infx_actions.pulls.signoff.codeowners import LOCATIONS, CodeOwners
from infx_actions.pulls.signoff.verdict import Result, gravest, some


def owners_needed(owners: CodeOwners, paths: Iterable[str]) -> dict[tuple[str, ...], list[str]]:
    """The paths by who may sign for them. Under a catch-all, any listed owner may."""
    needed: dict[tuple[str, ...], list[str]] = {}
    for path in paths:
        rule = owners.rule_for(path)
        specific = rule.owners if rule and not rule.is_catch_all else ()
        needed.setdefault(specific or owners.everyone, []).append(path)
    return needed


def is_named(login: str, owners: Iterable[str]) -> bool:
    return f"@{login}".lower() in map(str.lower, owners)


def check_owner(case: Case) -> Result:
    posting, submission = case.signed.posting, case.submission
    signer = posting.author
    if posting.editor:
        return Result("FAIL", f"`{posting.editor}` edited the sign-off, so it is not `{signer}`'s.")
    if signer.lower() == submission.author.lower() and not case.settings.allow_own_change:
        return Result("FAIL", f"`{signer}` opened this pull request. Another owner must sign.")
    if not case.owners:
        return Result("FAIL", "The base branch has no CODEOWNERS file, so nobody can sign. Add it.")
    needed = owners_needed(case.owners, submission.changed) or {case.owners.everyone: []}
    results = [_owns(case, owners, paths) for owners, paths in needed.items()]
    specific = [owners for owners in needed if owners != case.owners.everyone]
    if specific and all(map(case.cosigners.get, specific)):
        results.append(Result("FAIL", f"`{signer}` owns none of the files that need an owner."))
    results += _unknown_owners(case.owners, submission.changed)
    if not case.signed.is_current:
        given = f"at `{posting.commit[:12]}`" if posting.commit else "before this commit was pushed"
        results.append(Result("WARN", f"The sign-off was given {given}. Review, and sign again."))
    result = gravest(results)
    return result._replace(reason=f"{result.reason} {case.owners.skipped_note}".strip())


def _unknown_owners(owners: CodeOwners, paths: Iterable[str]) -> Iterator[Result]:
    # CODEOWNERS itself is spared, or nobody could sign for its repair.
    doubted = [path for path in paths if path not in LOCATIONS and owners.invalid_line_for(path)]
    if doubted:
        names = listing((f"`{path}`" for path in doubted), 3)
        yield Result("FAIL", f"Who owns {names} is unknown. Mend CODEOWNERS on the base branch.")


def _owns(case: Case, owners: tuple[str, ...], paths: list[str]) -> Result:
    signer, names = case.signed.posting.author, listing((f"`{path}`" for path in paths), 3)
    teams = {team: case.teams[team] for team in owners if team in case.teams}
    if is_named(signer, owners) or any(teams.values()):
        return Result("PASS", f"`{signer}` may sign for {names or 'this repository'}.")
    if cosigner := case.cosigners.get(owners):
        return Result("PASS", f"`{cosigner}` has signed this commit for {names}.")
    if unknown := [f"`{team}`" for team, member in teams.items() if member is None]:
        reason = (
            f"`{signer}` may sign for {names} only as a member of {' or '.join(unknown)}, which "
            "this token cannot read."
        )
        return Result("WARN", reason)
    listed = listing(f"`{owner}`" for owner in owners) or "nobody"
    return Result("FAIL", f"`{signer}` does not own {names}. The owners are {listed}.")


def check_recipe(case: Case) -> Result:
    frameworks = {job.framework for job in case.submission.jobs}
    if not frameworks and case.submission.faults:
        return Result("FAIL", "Not verified: the change cannot be planned; see Check 1.")
    if not frameworks:
        return Result("N/A", "The change submits no config.")
    if not case.signed.details:
        return Result("FAIL", f"{_no_details(case)} Name the recipe that the change follows there.")
    if not any(map(case.rules.upstream_engine, frameworks)):
        names = listing(f"`{name}`" for name in sorted(frameworks))
        return Result("N/A", f"Upstream recipes do not cover {names}.")
    links = {
        state: listing(f"`{link}`" for link, found in case.recipe_links.items() if found == state)
        for state in ("unmerged", "unreadable", "merged", "page")
    }
    if not case.recipe_links:
        sources = listing(f"`{source}`" for source in case.settings.recipe_sources)
        return Result("FAIL", f"The detail section links no recipe. The sources are {sources}.")
    if links["unmerged"]:
        return Result("FAIL", f"Not merged: {links['unmerged']}. Have it merged first.")
    if links["unreadable"]:
        return Result("WARN", f"GitHub does not say whether {links['unreadable']} is merged.")
    evidence = [f"Merged: {links['merged']}."] if links["merged"] else []
    evidence += [f"Linked, and not opened: {links['page']}."] if links["page"] else []
    return attested(case, 3, "that the recipe's major arguments match", " ".join(evidence))


def check_reuse(case: Case) -> Result:
    if not (case.submission.swept or case.submission.faults):
        return Result("N/A", "The change asks for no sweep.")
    if case.reuse_by:
        return Result("PASS", f"`{case.reuse_by}`, who may write, asked for reuse.")
    return Result("WARN", "Nobody with write permission has posted `/reuse-sweep-run`.")


def check_checklist(case: Case, others: Mapping[int, Result]) -> Result:
    """Check that the signer has ticked each item of the template.

    `others` are the other checks: an item may stay open if its check does not apply.
    """
    matches = case.signed.matches
    if matches is None:
        paths = " or ".join(f"`{path}`" for path in case.settings.checklist_files)
        return Result("FAIL", f"The base branch has no checklist in {paths}. Add it.")
    moot = [m for n, result in others.items() if result.status == "N/A" for m in case.items_of(n)]
    ticked = sum(match.state == "ticked" for match in matches)
    reason = f"{ticked} of the current checklist's {plural(len(matches), 'item')} are ticked"
    reason += "." if ticked == len(matches) else "; the others do not apply."
    return gravest([Result("PASS", reason), *_checklist_faults(case, matches, moot)])


def _checklist_faults(case: Case, matches: list[Match], moot: list[Match]) -> Iterator[Result]:
    signed = case.signed
    if missing := [match for match in matches if match.state == "missing"]:
        reason = f"The sign-off lacks {plural(len(missing), 'item')} of the current checklist"
        yield Result("FAIL", f"{reason}: {_quoted(missing)} Copy the template again.")
    unticked = [match for match in matches if match.state == "unticked" and match not in moot]
    if unticked and not signed.details:
        yield Result("FAIL", f"Not ticked: {_quoted(unticked)} {_no_details(case)}")
    elif unticked:
        yield Result("WARN", f"Not ticked: {_quoted(unticked)} A maintainer must judge the reason.")
    if reworded := [match for match in matches if match.reworded]:
        yield Result("WARN", f"Reworded: {_quoted(reworded)}")
    if signed.checklist.signed.lower() != signed.posting.author.lower():
        yield Result("WARN", f"The `Signed:` line does not name `{signed.posting.author}`.")


def attested(case: Case, check: int, claim: str, evidence: str) -> Result:
    """What needs judgement counts only if the signer has ticked it."""
    if case.attests(check):
        return Result("ATTESTED", f"The signer attests {claim}. {evidence}")
    return Result("WARN", f"No ticked item of the checklist attests {claim}. {evidence}")


def _no_details(case: Case) -> str:
    state = "holds only the placeholder" if case.signed.checklist.details else "is missing or empty"
    return f"The detail section {state}."


def _quoted(matches: list[Match]) -> str:
    return some(f"`{shorten(match.text, 70)}`." for match in matches)
