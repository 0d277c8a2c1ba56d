import random
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from infx_actions.pulls.reuse.syntax import Pin, ReuseCommand, near_miss, parse_command

URL = "https://github.com/example/benchmarks/actions/runs/12"


@pytest.mark.parametrize(
    ("body", "pin"),
    [
        ("/reuse-sweep-run", None),
        ("\ufeff  /reuse-sweep-run\t12  \r\n", Pin(12)),
        ("看起来不错\n/use\u300012\n谢谢", Pin(12)),
        ("/use 11\n/use 012\n```\n/use 13\n```", Pin(12)),
        ("> /use 11\n\n/use 12", Pin(12)),
        ("/use 12\n---\nA footer.", Pin(12)),
        ("/reuse-sweep-run\n12", None),
        (f"/use {URL}?pr=7#summary-1", Pin(12, "example/benchmarks")),
        (f"/use <{URL}/job/34>", Pin(12, "example/benchmarks")),
        (f"/reuse-sweep-run {URL}/attempts/2/", Pin(12, "example/benchmarks", 2)),
    ],
)
def test_commands(body, pin):
    assert parse_command(body) == ReuseCommand(pin)
    assert not near_miss(body)


@pytest.mark.parametrize(
    "body",
    [
        "/use",
        "/use 0",
        "/use #12",
        "/use12",
        "/use 12 13",
        "/use １２",
        "/use " + "9" * 5000,
        "/use https://github.com/example/benchmarks/pull/12",
        "/reuse-sweep-run 12 please",
        "/reuse-sweep-run `12`",
        "/Reuse-Sweep-Run",
        "/reuse_sweep_run",
        "/resue-sweep-run 12",
        "/reuse 12",
        "- /use 12",
        "**/reuse-sweep-run**",
        "LGTM /reuse-sweep-run",
        "`/reuse-sweep-run`",
        "    /use 12",
        "> Which run?\n/use 12",
        "\u200b/reuse-sweep-run",
        "／use 12",
        "\\reuse-sweep-run",
        "reuse-sweep-run 12",
        "好的，/reuse-sweep-run",
    ],
    ids=lambda body: body[:40],
)
def test_a_near_miss_is_no_command_and_gets_a_reason(body):
    assert parse_command(body) is None
    assert 0 < len(near_miss(body)) < 300


@pytest.mark.parametrize(
    "body",
    [
        "",
        "```\n/reuse-sweep-run\n```",
        "> /reuse-sweep-run",
        "<!--\n/use 12\n-->",
        "Post `/reuse-sweep-run` when it passes.",
        "✅ Check 4 (/reuse-sweep-run posted): PASS",
        "/usr/bin/python is missing",
        "/users/me/sweep.log",
        "/rebase",
        "use 12",
        "reuse-sweep-run is documented",
        "See docs/reuse-sweep-run",
        "<?\n/use 12\n?>",
        "<!DOCTYPE\n/use 12\n>",
        "<![CDATA[\n/use 12\n]]>",
    ],
)
def test_talk_is_left_alone(body):
    assert parse_command(body) is None
    assert not near_miss(body)


class Shown(HTMLParser):
    """The text that a reader sees outside code and quotes."""

    def __init__(self, markdown):
        super().__init__()
        self.depths, self.text = dict.fromkeys(("pre", "code", "blockquote"), 0), ""
        self.feed(MarkdownIt("commonmark").render(markdown))
        self.close()

    def handle_starttag(self, tag, _):
        if tag in self.depths:
            self.depths[tag] += 1

    def handle_endtag(self, tag):
        if self.depths.get(tag):
            self.depths[tag] -= 1

    def handle_data(self, data):
        self.text += "" if any(self.depths.values()) else data


def test_no_command_is_obeyed_that_renders_as_code_or_quote():
    marks = ["```", "~~~", "`", "``", "> ", "- ", "1. ", "    ", "\t", "\\", "a", "===", "#", "\0"]
    marks += ["\n", "\n", "\n\n", "\r\n", "\r", "\x0b", "\u2028", "\xa0", '[a]: b "', '"']
    chance, obeyed = random.Random(6), 0
    for _ in range(4000):
        before, after = ("".join(chance.choices(marks, k=chance.randint(0, 5))) for _ in "ab")
        body = f"{before}\n/use 77\n{after}"
        if parse_command(body):
            obeyed += 1
            assert "/use 77" in Shown(body).text, repr(body)
        else:
            assert len(near_miss(body)) < 300
    assert 1000 < obeyed < 3900
