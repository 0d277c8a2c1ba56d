"""The pull-request pipeline of a GPU inference benchmark. The library is `infx_actions.api`."""

__version__ = "2.0.0"

# So that `python -m infx_actions.matrix` and its siblings find the entry points.
__path__.append(f"{__path__[0]}/commands")
