from infx_actions.console.run import run
from infx_actions.signoff.command import command

run(command, "infx signoff")
