from infx_actions.benchmark.command import command
from infx_actions.console.run import run

run(command, "infx benchmark")
