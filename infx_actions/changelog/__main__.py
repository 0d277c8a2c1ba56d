from infx_actions.changelog.command import command
from infx_actions.console.run import run

run(command, "infx changelog")
