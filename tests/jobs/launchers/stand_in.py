"""Stands in for `docker` and `lm_eval`, by the name that it is given first. It records its calls.

The folder STAND_IN holds `port`, `client.json` and `calls`. FAULT says what goes wrong.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

folder, fault = Path(os.environ["STAND_IN"]), os.environ.get("FAULT")
program, *words = sys.argv[1:]
with (folder / "calls").open("a") as calls:
    print(json.dumps([program, *words]), file=calls)

if program == "lm_eval":
    shutil.copy(folder / "scores.json", "results_2026-01-01T00-00-00.000000.json")
elif words[0] == "create":
    print("own-container")
elif words[0] == "port":
    print(f"127.0.0.1:{(folder / 'port').read_text()}")
elif words[0] == "inspect":
    print("false" if fault in ("never-starts", "dies") else "true")
elif words[0] == "logs":
    print("the server's last words")
elif words[0] == "cp":
    shutil.copy(folder / "result.json", words[2])
elif words[0] == "exec" and fault == "hangs":
    print("The client hangs.", flush=True)
    time.sleep(120)
elif words[0] == "exec":
    users = int(words[words.index("--max-concurrency") + 1])
    result = json.loads((folder / "client.json").read_text()) | {"max_concurrency": users}
    (folder / "result.json").write_text(json.dumps(result))
