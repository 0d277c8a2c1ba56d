from click.testing import CliRunner

from infx_actions.commands.cli import COMMANDS, infx


def test_help_leads_with_what_a_person_types_and_lists_every_command():
    text = CliRunner().invoke(infx, ["--help"]).output
    everyday, _, plumbing = text.partition("Steps of the workflows")
    assert everyday.index("\n  init ") < everyday.index("\n  run ") < everyday.index("\n  plan ")
    assert "\n  dispatch " in plumbing
    assert [name for name in COMMANDS if text.count(f"\n  {name} ") != 1] == []


def test_a_mistyped_command_gets_a_suggestion():
    done = CliRunner().invoke(infx, ["matirx"])
    assert done.exit_code == 2
    assert "Did you mean `matrix`?" in done.output
