from infx_actions.console.run import run
from infx_actions.results.command import command

run(command, "infx results")
