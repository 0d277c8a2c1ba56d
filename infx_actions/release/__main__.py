from infx_actions.console.run import run
from infx_actions.release.command import command

run(command, "infx release")
