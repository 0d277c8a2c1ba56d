from infx_actions.console.run import run
from infx_actions.matrix.command import command

run(command, "infx matrix")
