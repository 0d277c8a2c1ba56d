"""Whether an image's name always means the same bytes. No registry is asked."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_DIGEST = re.compile(r"sha256[:_][0-9a-f]{64}")
_DATE = re.compile(r"(?<![0-9])20[0-9]{2}[-._]?(0[1-9]|1[0-2])[-._]?[0-3][0-9]")
_COMMIT = re.compile(r"(?<![0-9a-z])g?(?=[a-f]*[0-9])[0-9a-f]{7,40}(?![0-9a-z])")
# Further on in a tag, a version is often the toolkit's: `nightly-rocm7.0.0`.
_RELEASE = re.compile(r"v?[0-9]+\.[0-9]+\.[0-9]+")
_BRANCH = re.compile(r"(?<![a-z])(nightly|dev|main|master|stable|edge|head|snapshot)(?![a-z])")


def is_fixed(image: str, fixed_patterns: Iterable[str] = ()) -> bool:
    if _DIGEST.search(image) or any(fnmatchcase(image, pattern) for pattern in fixed_patterns):
        return True
    tag = image.rpartition("/")[2].partition(":")[2].lower()
    if "latest" in tag:
        return False
    if _DATE.search(tag) or _COMMIT.search(tag):
        return True
    return bool(_RELEASE.match(tag)) and not _BRANCH.search(tag)
