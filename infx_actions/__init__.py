"""The pull-request pipeline of a GPU inference benchmark. The library is `infx_actions.api`."""

__version__ = "1.0.0"
