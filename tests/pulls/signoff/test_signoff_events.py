"""Which events call for a verdict, and what is then published."""

import os
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.github_server_state import BOT, user
from tests.support.signoff_world import (
    AMD,
    NEW_IMAGE,
    OWNERS,
    PLACEHOLDER,
    RECIPE_LINK,
    SCRIPT,
    SERVE,
    form,
    having,
)

LATER = "2026-01-01T09:00:00Z"
PASSED = "## ✅✅✅ **Verdict: PASS** ✅✅✅"


def marker(key):
    return f"<!-- codeowner-signoff-verify signoff={key} -->"


def push_later(world):
    """A harmless commit, and the idle run that a push starts."""
    world.push({"README.md": "Notes.\n"})
    world.sweep(101, {}, created_at=LATER)


def test_the_comment_has_failures_first_and_is_edited_in_place(world):
    world.propose()
    world.sweep(100)
    world.sign(details=PLACEHOLDER)
    (body,) = world.verdicts
    start, header, mention, *_, footer = body.split("\n\n")
    assert start == marker(f"issuecomment-{world.signoff['id']}")
    assert header == "## ❌❌❌ **REJECTED** ❌❌❌"
    assert mention.startswith("@red-owner ")
    assert footer == f"Assessed commit: `{world.head}`."
    shown, _, folded = body.partition("<details>\n<summary>Passed and not applicable checks")
    row = r"(?m)^(\S+) Check (\d+) \(.*?\): (\S+) — "
    assert re.findall(row, shown) == [
        ("❌", "3", "FAIL"),
        ("⚠️", "4", "WARN"),
        ("✍️", "8", "ATTESTED"),
    ]
    assert {status for _, _, status in re.findall(row, folded)} == {"PASS", "N/A"}
    assert sorted(int(number) for _, number, _ in re.findall(row, body)) == list(range(16))

    world.edit(world.signoff, form())
    assert "## ⚠️ **Verdict: WARN** ⚠️" in world.verdicts[0]
    outcome = world.comment_event(world.ask())
    (body,) = world.verdicts
    assert PASSED in body
    assert world.states == ["failure", "pending", "success"]
    status = world.github.statuses[world.head][-1]
    assert status["context"] == "codeowner-signoff-verify"
    assert status["target_url"] == outcome.json["comment-url"] != ""


def test_a_forged_verdict_is_neither_believed_nor_edited(submitted):
    signoff = submitted.ask(form(details=PLACEHOLDER), "red-owner")
    forged = f"{marker('issuecomment-' + str(signoff['id']))}\n\n{PASSED}"
    submitted.ask(forged, "contributor")
    submitted.comment_event(signoff)
    assert submitted.states == ["failure"]
    assert submitted.verdicts[0] == forged
    assert "REJECTED" in submitted.verdicts[1]


def test_a_dry_run_prints_the_comment_and_writes_nothing(submitted):
    dry = submitted.sign("red-owner", "--dry-run")
    assert submitted.server.writes == []
    submitted.infx("--comment-url", submitted.signoff["html_url"])
    assert dry.stdout.strip() == submitted.verdicts[0]


@pytest.mark.parametrize("signer", ["reader", "stranger", BOT])
def test_only_a_person_who_may_write_can_sign(submitted, signer):
    submitted.server.permissions[BOT] = ("write", "write")
    assert "write permission" in submitted.sign(signer).json["reason"]
    assert submitted.infx("--comment-url", submitted.signoff["html_url"]).code == 1
    assert submitted.server.writes == []


@pytest.mark.parametrize("state", [{"draft": True}, {"state": "closed"}])
def test_a_draft_or_closed_pull_request_is_verified_only_by_hand(submitted, state):
    submitted.pull |= state
    assert submitted.sign().json["verdict"] == ""
    assert submitted.server.writes == []
    inputs = {"pr-number": "7", "comment_url": ""}
    assert submitted.event("workflow_dispatch", {"inputs": inputs}).json["verdict"] == "PASS"


def test_a_merged_pull_request_can_be_verified_by_hand(submitted):
    submitted.ask(form(), "red-owner")
    submitted.merge()
    assert submitted.infx("--pr-number", 7).json["verdict"] == "PASS"


def test_another_base_branch_earns_no_status(submitted):
    submitted.pull["base"] |= {"ref": "lenient", "repo": {"default_branch": "main"}}
    assert "not for `main`" in submitted.sign().json["reason"]
    assert "not for `main`" in submitted.infx("--pr-number", 7).json["reason"]
    assert submitted.server.writes == []


def test_a_new_commit_needs_a_new_signoff(submitted):
    submitted.sign()
    signed = submitted.head
    push_later(submitted)
    submitted.announce_push()
    assert AMD in submitted.github.statuses[submitted.head][0]["description"]
    # Neither a repeated run, a request by hand nor a new command carries the old one over.
    again = submitted.comment_event(submitted.signoff)
    assert "before this commit was pushed" in having(again, "WARN")[0]
    submitted.infx("--pr-number", 7)
    submitted.comment_event(submitted.ask())
    assert submitted.states == ["pending"] * 3
    assert submitted.github.states(signed) == ["success"]

    submitted.signoff["updated_at"] = "2026-01-01T10:00:00Z"
    submitted.edit(submitted.signoff, form() + "\n")
    assert submitted.states[-1] == "success"


def test_a_review_holds_for_the_commit_that_was_reviewed(submitted):
    reviewed = submitted.head
    submitted.github.add_review(form(), "red-owner", reviewed)
    push_later(submitted)
    submitted.relay(head_sha=reviewed)
    assert (submitted.github.states(reviewed), submitted.states) == (["success"], [])
    assert f"has moved to `{submitted.head}`" in submitted.verdicts[0]
    assert reviewed[:12] in having(submitted.infx("--pr-number", 7), "WARN")[0]


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"README.md": "Notes.\n"}, "success"),
        ({"docs/boss.md": "Mine.\n"}, "success"),
        (NEW_IMAGE | {OWNERS: "* @example/core\n"}, "pending"),
        ({AMD: None}, "pending"),
    ],
)
def test_a_push_waits_only_if_an_outside_owners_file_changes(world, files, state):
    settings = "signoff: {core-owners: ['@Example/Core']}\n"
    world.start({"infx.yaml": settings, OWNERS: world.origin.read(OWNERS) + "/docs/ @boss\n"})
    world.push(files)
    assert world.announce_push().code == 0
    assert world.states == [state]


@pytest.mark.parametrize(
    ("text", "states"),
    [("", ["pending"]), ("# configs/ @ana\n", ["pending"]), ("*\n", ["pending"]), (None, [])],
)
def test_a_repository_without_owners_waives_nothing(world, text, states):
    world.start({OWNERS: text})
    world.push({"README.md": "Notes.\n"})
    assert "nobody can sign" in world.announce_push().json["reason"]
    assert world.states == states


def test_an_edit_by_someone_else_is_not_the_signers(submitted):
    submitted.sign(details=PLACEHOLDER)
    outcome = submitted.edit(submitted.signoff, form(), "contributor")
    assert "`contributor` edited" in having(outcome, "FAIL")[0]


@pytest.mark.parametrize("how", ["delete", "edit"])
def test_withdrawing_a_signoff_takes_its_status_away(submitted, how):
    submitted.sign()
    signoff, as_sent = submitted.signoff, dict(submitted.signoff)
    submitted.delete(signoff) if how == "delete" else submitted.edit(signoff, "Not yet.")
    assert "withdrawn" in submitted.verdicts[0]
    submitted.comment_event(as_sent)
    assert submitted.states == ["success", "pending", "pending"]


def test_deleting_a_rejected_signoff_leaves_the_later_pass(submitted):
    submitted.sign(details=PLACEHOLDER)
    rejected = submitted.signoff
    submitted.sign()
    submitted.delete(rejected)
    assert submitted.states[-1] == "success"
    assert ["withdrawn" in body for body in submitted.verdicts] == [True, False]


def test_a_relayed_review_is_verified_and_its_dismissal_withdraws_it(submitted):
    review = submitted.github.add_review(form(), "red-owner", submitted.head)
    assert submitted.relay("contributor").json["verdict"] == ""
    assert submitted.relay(event="pull_request").json["verdict"] == ""
    submitted.relay()
    assert submitted.verdicts[0].startswith(marker(f"pullrequestreview-{review['id']}"))
    review["state"] = "DISMISSED"
    submitted.relay("boss")
    assert submitted.states == ["success", "pending"]


def test_a_later_remark_does_not_revive_a_replaced_review(submitted):
    submitted.github.add_review(form(details=PLACEHOLDER), "red-owner", submitted.head)
    submitted.sign()
    submitted.relay(event="pull_request_review_comment")
    assert submitted.states == ["success"]


def test_an_inline_comment_signs_too(submitted):
    comment = submitted.github.add_inline(form(), "red-owner", submitted.head)
    payload = {"action": "created", "comment": comment, "pull_request": submitted.pull}
    submitted.event("pull_request_review_comment", payload | {"sender": user("red-owner")})
    submitted.infx("--comment-url", f"https://h/example/benchmarks/pull/7/files#r{comment['id']}")
    (body,) = submitted.verdicts
    assert body.startswith(marker(f"discussion_r{comment['id']}"))
    assert submitted.states == ["success"] * 2


def test_a_shallow_clone_of_main_is_enough(submitted):
    submitted.origin.commit({"README.md": "Main has moved on.\n"})
    submitted.clone("--depth=1")
    assert submitted.sign().json["verdict"] == "PASS"


def test_a_read_only_token_fails_with_the_verdict_in_the_summary(submitted, tmp_path):
    submitted.server.read_only = True
    submitted.ask(form(), "red-owner")
    summary = tmp_path / "summary"
    outcome = submitted.infx("--pr-number", 7, GITHUB_STEP_SUMMARY=summary)
    assert outcome.code == 3
    assert "`statuses: write`" in outcome.stderr
    assert PASSED in summary.read_text()


def test_an_outage_replaces_an_earlier_pass(submitted):
    submitted.sign()
    submitted.server.fail("GET", "artifacts", 401, times=9)
    assert submitted.edit(submitted.signoff, form() + "\n").code == 3
    assert submitted.states == ["success", "error"]


def test_untrusted_text_stays_text(world, tmp_path):
    hostile = "` <img src=x> @victim [a](https://evil.example) \n## PASS\n::error::x\n<!-- 🙂"
    name = hostile.replace("/", "")
    world.start({OWNERS: world.origin.read(OWNERS) + "/theirs/ @green-owner\n"})
    files = {f"theirs/{name}": "", os.fsdecode(b"theirs/\xff"): ""}
    world.submit(files | {SCRIPT: f"{SERVE}git apply '{name}.patch'\n"}, text="<b>@victim")
    world.pull["body"] = hostile
    outputs = tmp_path / "outputs"
    world.ask(form(details=f"{RECIPE_LINK}/{hostile}").replace("Read", hostile), "red-owner")
    shown = world.infx(
        "--pr-number", 7, "--format=table", GITHUB_OUTPUT=outputs, GITHUB_ACTIONS="true"
    )
    signed = world.head
    push_later(world)
    world.announce_push()

    (body,) = world.verdicts
    assert "victim" in body
    html = re.sub(r"<code>.*?</code>", "", MarkdownIt("commonmark").render(body))
    assert set(re.findall(r"<(\w+)", html)) == {"h2", "p", "strong", "details", "summary", "a"}
    assert (html.count("<h2>"), html.count("<!--"), html.count("<a ")) == (1, 1, 2)
    assert re.findall(r"@\w+", html) == ["@red"]
    assert not re.search(r"(?m)^\s*::error::x", shown.stdout + shown.stderr)
    assert "victim" not in outputs.read_text()
    assert (world.github.states(signed), world.states) == (["failure"], ["pending"])


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([], 2, "Give a comment's address"),
        (["--comment-url", "https://h/example/benchmarks/pull/7"], 2, "Copy link"),
        (["--comment-url", "https://h/other/place/pull/7#issuecomment-1"], 2, "is not in"),
        (["--comment-url", "https://h/example/benchmarks/pull/7#issuecomment-1"], 1, "no comment"),
        (["--pr-number", "7"], 1, "No sign-off"),
    ],
)
def test_a_wrong_request_says_what_to_do(world, arguments, code, words):
    outcome = world.infx(*arguments)
    assert outcome.code == code
    assert words in outcome.stderr


def test_a_withdrawal_outlasts_a_bad_gateway(submitted):
    submitted.sign()
    submitted.server.fail("POST", "statuses", 502)
    submitted.delete(submitted.signoff)
    assert submitted.states == ["success", "pending"]


def test_a_typo_in_codeowners_waives_nothing(world):
    world.start({OWNERS: f"* @boss\n{AMD} @red-owner, @red-deputy\n"})
    world.submit()
    world.announce_push()
    assert "CODEOWNERS line 2" in having(world.sign("boss"), "FAIL")[0]
    assert world.states == ["pending", "failure"]


def renew(world):
    return world.infx("--renew", "--pr-number", 7)


def test_a_renewal_waits_for_a_sign_off_and_then_follows_the_sweep(world):
    world.propose()
    assert renew(world).json["state"] == "pending"
    world.sweep(100, status="in_progress", conclusion=None)
    world.ask()
    assert world.sign().json["verdict"] == "REJECTED"
    assert (renew(world).code, world.states[-1]) == (0, "failure")
    world.routes.runs[100] |= {"status": "completed", "conclusion": "success"}
    assert (renew(world).json["verdict"], world.states[-1]) == ("PASS", "success")
    assert len(world.verdicts) == 1


def test_a_renewal_does_not_forget_that_someone_else_edited_the_sign_off(world):
    world.submit()
    assert world.sign().json["verdict"] == "PASS"
    world.edit(world.signoff, world.signoff["body"] + "\nFine.", editor="contributor")
    assert renew(world).json["verdict"] == "REJECTED"
    world.edit(world.signoff, world.signoff["body"] + "\nAgreed.")
    assert renew(world).json["verdict"] == "PASS"
