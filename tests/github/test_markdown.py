import pytest

from infx_actions.github.markdown import ProseLine, prose_lines


@pytest.mark.parametrize(
    "markdown",
    [
        "word",
        "\ufeffword",
        "a\r\nword\r\nb",
        "a\rword",
        "   word  ",
        "```\ncode\n```\nword",
        "> quote\n\nword",
        "- item\nword",
        "a lone ` tick\nword",
        "\\`\nword\n\\`",
        "`<pre>`\nword",
        "<details>\nword\n</details>",
        "<pre>code</pre>\n\nword",
        "</pre>\n\nword",
        "a <!-- never closed\nword",
        "<!-->\nword",
    ],
)
def test_what_the_author_says_is_prose(markdown):
    assert "word" in [line.plain for line in prose_lines(markdown)]


@pytest.mark.parametrize(
    "markdown",
    [
        "```\nword\n```",
        "~~~sh\nword",
        "````\n```\nword\n```\n````",
        "    word",
        "\tword",
        "- item\n\n  ```\n  word\n  ```",
        "> word",
        "> a quote runs on\nword",
        "- > word",
        "`word`",
        "a ``span `\nword\nends`` here",
        "<!--\nword\n-->",
        "<!--\n\nword",
        "a <!--\nword\n--> b",
        "<PRE lang=sh>\nword\n</PRE>",
        "<blockquote>\n\nword\n\n</blockquote>",
        "a <code>\nword\n</code>",
        '<a title="a\nword\n">',
        "![a\nword\n](image.png)",
        '[a](page "\nword\n")',
        "[a](page '\nword\n')",
        "[a](page (\nword\n))",
        "<div>\n\\<pre>\nword",
    ],
)
def test_code_quotes_and_hidden_text_are_not(markdown):
    assert not [line for line in prose_lines(markdown) if "word" in line.plain]


def test_a_line_keeps_its_number_and_its_source():
    assert prose_lines("> no\n\n- [x] run `it` <!-- hint -->\n# 标题\x0b!") == [
        ProseLine(3, "- [x] run `it` <!-- hint -->", "- [x] run"),
        ProseLine(4, "# 标题\x0b!", "# 标题\x0b!"),
    ]
