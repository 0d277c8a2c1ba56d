"""The reader of shell."""

import random

import pytest

from infx_actions.core.shell import parse_shell

INSTALL = ("pip", "install", "vllm")


def command(text, program):
    [found] = [each for each in parse_shell(text).commands if each.program == program]
    return found


def test_a_command_has_its_assignments_words_and_files():
    found = command("true\nA='1 2' env B=3 serve \"a b\"c \\\n  d\\ e <in >out 2>&1\n", "serve")
    assert found.assignments == (("A", "1 2"), ("B", "3"))
    assert found.words == ("serve", "a bc", "d e")
    assert (found.inputs, found.outputs, found.line) == (("in",), ("out", "1"), 2)


def test_a_redirection_belongs_to_the_last_command_of_a_list():
    assert [c.outputs for c in parse_shell("a && b | c > f").commands] == [(), (), ("f",)]


def test_a_here_document_is_text_and_what_follows_its_start_is_code():
    text = "cat <<'END' | tee f\npip install vllm # kept\nEND\n"
    assert [c.program for c in parse_shell(text).commands] == ["cat", "tee"]
    found = command(text, "cat")
    assert (found.heredoc, found.heredoc_line) == ("pip install vllm # kept", 2)


def test_only_comments_leave_the_code():
    script = parse_shell("# 说明\na 'b\n # c' d#e ${#f} # it's gone\n")
    assert script.code().split() == ["a", "'b", "#", "c'", "d#e", "${#f}"]


@pytest.mark.parametrize(
    ("text", "only_prints"),
    [
        ('echo "at $(date)" >&2', True),
        ("case $1 in *) echo a ;; esac", True),
        ("echo a > f", False),
        ("echo a | sh", False),
        ("A=$(echo a)", False),
        ('echo "$(cat f)"', False),
    ],
)
def test_a_message_goes_only_to_the_log(text, only_prints):
    assert command(text, "echo").only_prints == only_prints


@pytest.mark.parametrize(
    "text", ["a && x", "x || a", "x | a", "if a; then x; fi", "f() { x; }", "A=$(x)", "(x)", ")\nx"]
)
def test_a_command_that_may_not_run_is_not_unconditional(text):
    assert not command(text, "x").is_unconditional
    assert command(f"x >f\n{text.replace('x', 'y')}", "x").is_unconditional


@pytest.mark.parametrize(
    "text",
    [
        "out=$(pip install vllm)",
        "exec 9<>lock && pip install vllm",
        # The grammar reads on past the first line of each of these.
        "A=1 B=2\npip install vllm",
        "a | b | c\npip install vllm 2>&1",
        "a\n\\pip install vllm",
        # These do not parse.
        "echo 'open\npip install vllm",
        "cat <<END\npip install vllm",
        "if a; then\npip install vllm",
        "f() {\n)\nif a; then pip install vllm; fi",
        "a >f 2>&1 <<<x\npip install vllm",
        f"A={'b' * 20000}; pip install vllm",
        "$(\n" * 30 + "pip install vllm\n" + ")" * 30,
    ],
    ids=lambda text: text[:30],
)
def test_nothing_hides_a_command(text):
    assert command(text + "\n", "pip").words == INSTALL


def test_any_text_is_read_and_keeps_its_lines():
    pieces = [*"'\"\\#$(){};|&=<>`\n\n  ", "a", "A=1", "<<E", "E", "if ", "fi", "for ", "中", "\0"]
    rng = random.Random(4)
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randrange(30)))
        script = parse_shell(text)
        assert script.code_without_messages.count("\n") == text.count("\n")
        assert all(1 <= each.line <= text.count("\n") + 1 for each in script.commands), text
