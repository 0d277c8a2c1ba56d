"""conda_create.py CACHE FOLDER PACKAGE...: install packages of conda-forge into a new folder."""

import asyncio
import sys
from pathlib import Path

import rattler


async def create(cache: Path, folder: Path, packages: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [rattler.MatchSpec(package, strict=False) for package in packages],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, cache_dir=cache, execute_link_scripts=False)


asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
