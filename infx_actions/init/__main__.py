from infx_actions.console.run import run
from infx_actions.init.command import command

run(command, "infx init")
