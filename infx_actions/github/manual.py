"""Where on GitHub the manual of the running action is."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

FINDINGS_PAGE = "docs/reference/findings.md"
# A runner unpacks `OWNER/REPO@REF` into `_actions/OWNER/REPO/REF`, and a ref may have slashes.
_ACTION_PATH = re.compile(
    r"(?P<checkout>.*/_actions/(?P<repository>[^/]+/[^/]+)/(?P<ref>.+?))"
    r"(?:/\.github/actions/[^/]+)?/?"
)


def findings_page_url(environ: Mapping[str, str] = os.environ) -> str | None:
    """The address of the manual's page on findings.

    None outside an action, and for an action whose repository has no manual.
    """
    found = _ACTION_PATH.fullmatch(environ.get("GITHUB_ACTION_PATH", ""))
    if not (found and Path(found["checkout"], FINDINGS_PAGE).is_file()):
        return None
    server = environ.get("GITHUB_SERVER_URL") or "https://github.com"
    return f"{server}/{quote(found['repository'])}/blob/{quote(found['ref'])}/{FINDINGS_PAGE}"
