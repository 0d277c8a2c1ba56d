from infx_actions.console.run import run
from infx_actions.dispatch.command import command

run(command, "infx dispatch")
