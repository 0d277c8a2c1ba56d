import click
import pytest

from infx_actions.commands.console.run import _exit_code


@pytest.mark.parametrize(
    ("error", "said"), [(MemoryError(), "Memory ran out"), (OSError("Disk full"), "Disk full")]
)
def test_a_fault_of_the_machine_is_a_message_and_exits_3(error, said, capsys, monkeypatch):
    @click.command()
    def command():
        raise error

    monkeypatch.setattr("sys.argv", ["infx"])
    assert _exit_code(command, "infx") == 3
    assert said in capsys.readouterr().err
