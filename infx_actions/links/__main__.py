from infx_actions.console.run import run
from infx_actions.links.command import command

run(command, "infx links")
