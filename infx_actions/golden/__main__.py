from infx_actions.console.run import run
from infx_actions.golden.command import command

run(command, "infx golden")
