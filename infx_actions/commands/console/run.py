"""Running a command: the one place where errors become messages and exit codes."""

import gc
import io
import os
import sys
from typing import NoReturn

import click

from infx_actions.commands.console.output import annotate, say, warn
from infx_actions.core.errors import InfxError, InputError, OutsideError
from infx_actions.core.findings import Finding


def run(command: click.Command, name: str) -> NoReturn:
    """Exit with the code that the command returns (None is 0), or with that of its error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = _exit_code(command, name)
    # There is nothing to gain from the collections that Python runs as it exits.
    gc.freeze()
    sys.exit(code)


def _exit_code(command: click.Command, name: str) -> int:
    try:
        code = command.main(prog_name=name, standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        say(shown.getvalue().rstrip())
        return error.exit_code
    except click.Abort:
        return 130
    except InputError as error:
        warn(name, error.findings)
        return error.exit_code
    except InfxError as error:
        return _failed(name, error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _failed(name, OutsideError(str(error)))
    except MemoryError:
        return _failed(name, OutsideError("Memory ran out. Use smaller files, or free some."))
    return code or 0


def _failed(name: str, error: InfxError) -> int:
    say(f"error: {error}")
    annotate([Finding(name, "error", "", 0, str(error))])
    return error.exit_code
