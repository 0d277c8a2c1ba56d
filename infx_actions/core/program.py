"""The command's own name, for advice that tells people what to run next."""

import os
import sys


def program_name() -> str:
    """The name that this program was started by: `infx` or `infx-actions`.

    November's InferenceX has an `infx` of its own, so its users call ours by the longer name.
    """
    return "infx-actions" if os.path.basename(sys.argv[0]) == "infx-actions" else "infx"
