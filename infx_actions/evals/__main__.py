from infx_actions.console.run import run
from infx_actions.evals.command import command

run(command, "infx evals")
