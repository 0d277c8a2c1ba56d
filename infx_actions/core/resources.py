"""Files that stand at the top of a checkout and are shipped inside the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def resource(path: str) -> Path:
    shipped = _PACKAGE / "_data"
    return (shipped if shipped.is_dir() else _PACKAGE.parent) / path
