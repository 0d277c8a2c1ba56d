"""Reading sign-offs, the checklist and CODEOWNERS."""

import random
import re

import pytest

from infx_actions.core.settings import Settings
from infx_actions.pulls.signoff.checklist import (
    compare,
    own_details,
    parse_checklist,
    parse_template,
)
from infx_actions.pulls.signoff.codeowners import parse_codeowners
from infx_actions.pulls.signoff.rule_checks import draft_evidence
from infx_actions.pulls.signoff.settings import signoff_settings
from tests.support.commands import ROOT, shared
from tests.support.repository import Repository
from tests.support.signoff_world import CHECKLIST, PLACEHOLDER, RECIPE_LINK, TEMPLATE, form

SETTINGS = signoff_settings(Settings())
OURS = parse_template((ROOT / CHECKLIST).read_text(), SETTINGS)
OPENING = TEMPLATE.partition("\n")[0]


def read(body):
    return parse_checklist(body, SETTINGS)


def prefixed(prefix):
    return "".join(prefix + line for line in form().splitlines(keepends=True))


@pytest.mark.parametrize(
    "body",
    [
        f"Start with the words {OPENING} and go on.",
        f"Start with this line:\n\n{OPENING}\n\nThen tick the boxes.",
        f"Please fill this in:\n\n{TEMPLATE}",
        f"`{OPENING}` is the line that you need.",
        f'"{OPENING}"',
        f"```\n{form()}```",
        f"<!--\n{form()}-->",
        f"<blockquote>\n\n{form()}\n</blockquote>",
        prefixed("> ") + "\nThanks!",
        prefixed("    "),
    ],
)
def test_a_quotation_is_no_signoff(body):
    assert read(body) is None


@pytest.mark.parametrize(
    "body",
    [
        form().replace("\n", "\r\n"),
        "\ufeff" + form(),
        f"看起来不错。\n{form()}",
        f"> Ready?\n\nYes.\n\n{form()}",
        form().replace(OPENING, f"**{OPENING}**"),
        form().replace("- [x]", "* [X]"),
        form().replace("\n- [x]", "\n\n- [x]"),
        form().replace(", and ", ",\n  and "),
        form().replace("thresholds.", "thresholds. Link: https://example.org/runs/1"),
        form().replace("### Additional detail section:", "**Additional detail section**"),
        form().replace("Signed: `red-owner`", "**Signed：** @red-owner"),
    ],
)
def test_ordinary_spellings_read_alike(body):
    signoff = read(body)
    assert {match[1:] for match in compare(OURS, signoff)} == {("ticked", False)}
    assert (own_details(signoff, OURS), signoff.signed) == (RECIPE_LINK, "red-owner")


@pytest.mark.parametrize(
    ("line", "state"),
    [
        ("", ("missing", False)),
        ("<!-- - [x] {} -->", ("missing", False)),
        ("- [ ] {}", ("unticked", False)),
        ("-\xa0[\xa0]\xa0{}", ("unticked", False)),
        ("- [x] I have not {}", ("ticked", True)),
        ("- [x] ~~{}~~", ("ticked", True)),
    ],
)
def test_an_item_that_is_gone_or_turned_round_is_seen(line, state):
    last = OURS.items[-1].text
    *others, match = compare(OURS, read(form().replace(f"- [x] {last}", line.format(last))))
    assert match[1:] == state
    assert {other.state for other in others} == {"ticked"}


@pytest.mark.parametrize("details", [PLACEHOLDER, PLACEHOLDER.upper(), "-", "<!-- later -->"])
def test_a_placeholder_is_no_detail(details):
    assert own_details(read(form(details=details)), OURS) == ""


def test_our_checklist_has_one_item_for_each_check_that_needs_one():
    found = [
        [item for item in OURS.items if re.search(expression, item.text)]
        for check, expression in SETTINGS.items.items()
        # Checks 16 to 18 are optional.
        if int(check) < 16
    ]
    assert {len(items) for items in found} == {1}
    assert len({items[0] for items in found}) == len(found)


def test_inferencexs_own_checklist_and_owners_are_read():
    text = shared(f"data/snapshot/{CHECKLIST}").read_text()
    template = parse_template(text, SETTINGS)
    signoff = read(text.split("```")[1].replace("[ ]", "[x]"))
    assert [match[1:] for match in compare(template, signoff)] == [("ticked", False)] * 15
    assert own_details(signoff, template) == ""
    unattested = {
        check
        for check, expression in SETTINGS.items.items()
        if not any(re.search(expression, item.text) for item in template.items)
    }
    assert unattested == {"13", "14", "16", "17", "18"}
    owners = parse_codeowners(shared("data/snapshot/.github/CODEOWNERS").read_text())
    assert (len(owners.rule_for("configs/amd-master.yaml").owners), owners.skipped) == (5, ())


@pytest.mark.parametrize(
    ("details", "counts"),
    [
        ("- The MTP head ships in BF16/FP8 and is served so.", True),
        ("- 草稿模型的精度不变，仍为BF16。", True),
        ("- The draft's precision is unchanged.", False),
        ("- The draft is unchanged.\n- The target's weights are FP8.", False),
        ("- The draft is served as in `wren-fp4-mi355x-mtp`, from acme/Wren-FP4.", False),
        ("- MTP recipe for FP4: https://example.org/draft/bf16/precision", False),
    ],
)
def test_evidence_of_draft_precision_names_a_data_type(details, counts):
    assert bool(draft_evidence(details)) == counts


@pytest.mark.parametrize(
    ("pattern", "owned", "others"),
    [
        ("*", ["a", "a/b.c"], []),
        ("*.js", ["a.js", "x/y/a.js"], ["a.json"]),
        ("/build/logs/", ["build/logs/a", "build/logs/a/b"], ["x/build/logs/a", "build/logs"]),
        ("docs/*", ["docs/a.md"], ["docs/more/a.md", "x/docs/a.md"]),
        ("apps/", ["apps/a", "x/apps/y/a"], ["x/apps", "myapps/a"]),
        ("**/logs", ["logs/a", "build/logs/a/b"], ["blogs/a"]),
        ("/apps/github", ["apps/github", "apps/github/a"], ["apps/github2/a"]),
        ("a/**/b", ["a/b", "a/x/y/b"], ["a/xb"]),
        ("/Docs/", ["Docs/a"], ["docs/a"]),
        (r"my\ 文档/", ["my 文档/a"], ["my/a"]),
        ("!a", [], ["a", "!a"]),
        ("[ab]", [], ["a"]),
        (r"\#a", [], ["#a"]),
    ],
)
def test_patterns_follow_githubs_documentation(pattern, owned, others):
    owners = parse_codeowners(f"{pattern} @someone\n")
    assert [path for path in owned + others if owners.rule_for(path)] == owned


def test_the_last_valid_line_wins_even_without_an_owner():
    text = "# Note\r\n* @all\r\n/a/ @x\ta@b.example # not @y\r\n/a/free\r\n/b/ typo\r\n"
    owners = parse_codeowners(text)
    found = [owners.rule_for(path).owners for path in ("a/1", "a/free/1", "b/1")]
    assert found == [("@x", "a@b.example"), (), ("@all",)]
    assert owners.skipped == (5,)


def test_random_patterns_match_as_gits_do(tmp_path):
    """Git is the reference, apart from a final `/*`, which GitHub keeps flat."""
    chance, repository = random.Random(8), Repository.create(tmp_path)
    names = ["a", "b", "ab", "a.c"]
    paths = sorted({"/".join(chance.choices(names, k=chance.randint(1, 4))) for _ in range(60)})
    for _ in range(150):
        parts = chance.choices([*names, "*", "**", "a*", "?", "*.c"], k=chance.randint(1, 3))
        pattern = chance.choice(["", "/"]) + "/".join(parts) + chance.choice(["", "", "/"])
        if not pattern.endswith("/*"):
            repository.write({".gitignore": f"{pattern}\n"})
            owners = parse_codeowners(f"{pattern} @x")
            ignored = repository.git("check-ignore", *paths, check=False).split()
            assert [path for path in paths if owners.rule_for(path)] == ignored, pattern


def test_damaged_text_is_read_without_a_crash_and_gains_no_tick():
    chance = random.Random(8)
    pieces = ["\n", "\r", "\n\n", "`", "```", "<!--", "-->", "> ", "\\", "[", "*", "\0", "/", "@"]
    pieces += ["\u2028", "<pre>", "Signed:", "\t", "#", OPENING, "Additional detail section"]
    for _ in range(400):
        text = form(unticked=chance.sample(["Pareto", "golden", "patch", "diff"], 2))
        for _ in range(chance.randint(1, 8)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 0, 9]) :]
        if signoff := read(text):
            assert sum(m.state == "ticked" for m in compare(OURS, signoff)) <= text.count("[x]")
            draft_evidence(own_details(signoff, parse_template(text, SETTINGS)))
        lines = ["".join(chance.choices([*pieces, " @a", "a"], k=4)) for _ in range(5)]
        owners = parse_codeowners("\n".join([*lines, "/a/b @last"]))
        assert owners.rule_for("a/b").owners == ("@last",)
        owners.rule_for("a/c")
