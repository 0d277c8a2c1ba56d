from infx_actions.console.run import run
from infx_actions.lint.command import command

run(command, "infx lint")
