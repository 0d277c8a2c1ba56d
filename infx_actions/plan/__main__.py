from infx_actions.console.run import run
from infx_actions.plan.command import command

run(command, "infx plan")
