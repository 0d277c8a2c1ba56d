"""`infx dispatch`."""

import click

from infx_actions.console.options import Group
from infx_actions.dispatch.fork_command import fork
from infx_actions.dispatch.job_command import env, finish, free, run
from infx_actions.dispatch.secrets_command import secrets
from infx_actions.dispatch.sweep_command import jobs, shard, verdict


@click.group(cls=Group, commands=[jobs, shard, env, free, run, finish, secrets, verdict, fork])
def command() -> None:
    """Turn a plan into GitHub jobs, run one, and judge the sweep."""
