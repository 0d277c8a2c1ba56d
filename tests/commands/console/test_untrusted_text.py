import json
import re

import pytest
from markdown_it import MarkdownIt

from infx_actions.commands.console.output import findings_markdown, print_json, say
from infx_actions.core.findings import Finding
from infx_actions.core.text import fit_markdown, markdown_message, markdown_text
from infx_actions.github.runner import Runner

HOSTILE = [
    "a\n::error::forged",
    "a\r  ::stop-commands::x",
    "mid ##[error]forged",
    "<img src=x> [link](https://example.invalid) @someone",
    "` <b>x</b> ` | cell | ``",
    "\\`<script>`x`",
    "\x1b[2J%0A",
]


@pytest.mark.parametrize("text", HOSTILE)
def test_logged_text_is_no_command(text, capsys):
    say(text)
    print_json([text])
    out, err = capsys.readouterr()
    assert json.loads(out) == [text]
    assert not re.search(r"(?m)^\s*::|##\[|\r|\x1b", out + err)


@pytest.mark.parametrize("text", HOSTILE)
def test_an_annotation_is_one_line(text):
    [annotation] = Runner(True, "", "").annotations([Finding("rule", "warning", text, 3, text)])
    [line] = annotation.splitlines()
    assert re.fullmatch(r"::warning file=[^:,]*,line=3,title=rule::.*", line)


@pytest.mark.parametrize("text", HOSTILE)
def test_a_summary_renders_text_as_text(text):
    markdown = findings_markdown("Title", [Finding("rule", "error", text, 1, text)])
    rendered = MarkdownIt("commonmark").enable("table").render(markdown)
    html, _, our_own_words = rendered.rpartition("<p>")
    assert our_own_words.startswith("<code>infx explain RULE</code>")
    assert set(re.findall(r"<(\w+)", html)) <= {
        "h3",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
    }
    assert html.count("<td") == 4


def test_an_output_cannot_forge_another(tmp_path):
    Runner(True, str(tmp_path / "out"), "").set_outputs({"a": "x\nb=forged", "c": True})
    opening, *middle, closing, last = (tmp_path / "out").read_text().splitlines()
    assert (opening, middle, last) == (f"a<<{closing}", ["x", "b=forged"], "c=true")


def test_a_long_summary_is_cut_and_says_so():
    fitted = fit_markdown("行\n" * 1000, 1000)
    assert len(fitted.encode()) <= 1000
    assert f"{1000 - fitted.count('行')} more lines" in fitted


@pytest.mark.parametrize(
    "text",
    [
        "see www.example.invalid/a",
        "(WWW.example.invalid)",
        "ftp://example.invalid",
        "mailto:a@example.invalid",
        "fixes #12",
        "acme/bench#12",
        "GH-12",
        "CVE-2026-1234",
        "GHSA-2345-6789-cfgh",
        "passed :white_check_mark:",
    ],
)
def test_what_github_would_link_is_broken_invisibly(text):
    for markdown in (markdown_text(text), markdown_message(text)):
        shown = MarkdownIt("commonmark").renderInline(markdown)
        assert not re.search(r"(?i)www\.|://|@\w|#\d|(GH|CVE|GHSA)-|:\w+:", shown)
        assert shown.replace("\u200b", "") == text


@pytest.mark.parametrize("text", ["acme/engine:v1.2", "12:30:45", "high-1", "dsr1-fp8-gh200"])
def test_ordinary_names_can_still_be_copied(text):
    assert markdown_text(text) == text
