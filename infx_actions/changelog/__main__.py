from infx_actions.console.run import run
from infx_actions.changelog.command import command

run(command, "infx changelog")
