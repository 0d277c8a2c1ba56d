"""An action's tree whose lock names wheels made of the packages that the tests run with.

This lets the bootstrap's tests use real pip with no network and no download beforehand. The tests
under act, and .ci/check-installs, install the real lock.
"""

import hashlib
import re
import shutil
import zipfile
from importlib import metadata

from scripts.release import SHARED
from tests.support.commands import ROOT


def tree_with_local_index(tree):
    for part in SHARED:
        (tree / part).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (ROOT / part).is_dir() else shutil.copy
        copy(ROOT / part, tree / part)
    (tree / "wheels").mkdir()
    lock = tree / "requirements/actions.txt"

    def local_pin(pin):
        try:
            distribution = metadata.distribution(pin["name"])
        except metadata.PackageNotFoundError:
            return f"{pin['name']}==0 ; sys_platform == 'another'\n"
        digest = hashlib.sha256(_pack(distribution, tree / "wheels").read_bytes()).hexdigest()
        return f"{pin['name']}=={distribution.version} --hash=sha256:{digest}\n"

    pins = r"(?m)^(?P<name>[\w-]+)==.*\n(?: +--hash.*\n)*"
    lock.write_text(re.sub(pins, local_pin, lock.read_text()))
    return tree


def _pack(distribution, folder):
    name = re.sub(r"[-.]", "_", distribution.name.lower())
    path = folder / f"{name}-{distribution.version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for file in distribution.files:
            if not {"..", "__pycache__"} & set(file.parts):
                wheel.write(file.locate(), str(file))
    return path
