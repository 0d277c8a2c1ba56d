from infx_actions.console.run import run
from infx_actions.reuse.command import command

run(command, "infx reuse")
