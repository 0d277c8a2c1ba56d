from infx_actions.console.run import run
from infx_actions.gate.command import command

run(command, "infx gate")
