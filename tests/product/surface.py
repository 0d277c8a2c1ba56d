"""The public surface of a checkout, one fact a line: `python surface.py CHECKOUT` prints it.

A later release may add lines. It may lose only those that CHANGELOG.md names under `Removed`, and
may gain no required argument.
"""

import dataclasses
import inspect
import json
import sys
from pathlib import Path

import click
import yaml


def command_facts(command, name="infx"):
    """`subject: fact`, for a command and everything below it."""
    yield f"{name}: exists"
    arguments = [param for param in command.params if isinstance(param, click.Argument)]
    for position, argument in enumerate(arguments, 1):
        yield f"{name} argument {position}: {'required' if argument.required else 'optional'}"
    for option in (param for param in command.params if isinstance(param, click.Option)):
        for flag in option.opts + option.secondary_opts:
            yield from _option_facts(f"{name} {flag}", option)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for below in command.list_commands(context):
            yield from command_facts(command.get_command(context, below), f"{name} {below}")


def _option_facts(subject, option):
    yield f"{subject}: {'required' if option.required else 'optional'}"
    if option.is_flag:
        yield f"{subject}: takes no value"
    if option.multiple:
        yield f"{subject}: takes several values"
    for choice in getattr(option.type, "choices", ()):
        yield f"{subject}: takes {choice}"


def action_facts(checkout):
    nested = sorted(checkout.glob(".github/actions/*/action.yml"))
    files = {"validate-changelog": checkout / "action.yml"} | {f.parent.name: f for f in nested}
    for name, file in files.items():
        action = yaml.safe_load(file.read_text())
        yield f"action {name}: exists"
        for key, given in action.get("inputs", {}).items():
            subject = f"action {name} input {key}"
            yield f"{subject}: {'required' if given.get('required') else 'optional'}"
            if given.get("default"):
                yield f"{subject}: defaults to {given['default']}"
        for key in action.get("outputs", {}):
            yield f"action {name} output {key}: exists"


def library_facts(api):
    for name in api.__all__:
        value = getattr(api, name)
        yield f"api.{name}: exists"
        if inspect.isfunction(value) or dataclasses.is_dataclass(value):
            yield from _signature_facts(f"api.{name}", value)
        if inspect.isclass(value):
            yield from (f"api.{name}: is a {base.__name__}" for base in value.__mro__[1:-1])
            yield from (f"api.{name}.{key}: exists" for key in vars(value) if key[0] != "_")


def _signature_facts(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        subject = f"{name}({parameter.name})"
        if parameter.default is parameter.empty:
            yield f"{subject}: required"
        else:
            yield f"{subject}: optional"
            yield f"{subject}: defaults to {parameter.default!r}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{subject}: is argument {position}"


def settings_facts(checkout):
    def keys(prefix, schema):
        for key, rule in schema.get("properties", {}).items():
            yield f"setting {prefix}.{key}: exists"
            yield from keys(f"{prefix}.{key}", rule)

    for file in sorted(checkout.glob("schemas/settings/*.schema.json")):
        yield from keys(file.name.partition(".")[0], json.loads(file.read_text()))


def surface(checkout):
    from infx_actions import api
    from infx_actions.commands import cli

    return [
        *command_facts(cli.infx),
        *action_facts(checkout),
        *library_facts(api),
        *settings_facts(checkout),
    ]


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    print(*surface(Path(sys.argv[1])), sep="\n")
