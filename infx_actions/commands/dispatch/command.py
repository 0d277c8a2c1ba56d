"""`infx dispatch`."""

import click

from infx_actions.commands.console.options import Group
from infx_actions.commands.dispatch.again import again, suspects
from infx_actions.commands.dispatch.bind import bind
from infx_actions.commands.dispatch.events import events
from infx_actions.commands.dispatch.fork import fork
from infx_actions.commands.dispatch.job import env, finish, free, run
from infx_actions.commands.dispatch.secrets import secrets
from infx_actions.commands.dispatch.shard import shard
from infx_actions.commands.dispatch.sweep import jobs


@click.group(
    cls=Group,
    commands=[bind, jobs, shard, env, free, run, finish, events, suspects, again, secrets, fork],
)
def command() -> None:
    """Turn a plan into GitHub jobs, and run one."""
