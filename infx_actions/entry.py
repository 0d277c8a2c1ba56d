"""Where every process starts: `infx`, `python -m infx_actions.NAME`, and each action."""

import gc
from importlib import import_module
from typing import NoReturn


def main(name: str = "") -> NoReturn:
    """Run the command of one package, or else `infx` itself."""
    # Commands are short and build few cycles. Collecting, which starts with the first import,
    # would cost a tenth of their time.
    gc.set_threshold(500_000)
    from infx_actions.commands.console.run import run
    from infx_actions.core.program import program_name

    module = import_module(
        f"infx_actions.commands.{name}.command" if name else "infx_actions.commands.cli"
    )
    run(module.command if name else module.infx, f"{program_name()} {name}".strip())
