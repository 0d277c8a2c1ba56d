"""Scoring a server's answers with lm-eval."""

import shutil
from collections.abc import Mapping

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.jobs.running.process import run_command
from infx_actions.jobs.serving.endpoint import CHAT_PATH
from infx_actions.jobs.serving.servers import Server

# A model that reasons at length needs more, and then a longer context.
_ANSWER_TOKENS = 1024


def require_lm_eval(environment: Mapping[str, str]) -> None:
    if not shutil.which("lm_eval", path=environment.get("PATH")):
        raise InfxError(
            "lm-eval, which scores the answers, is not on PATH. Run: pipx install 'lm-eval[api]'"
        )


def evaluate(server: Server, job: PreparedJob, environment: Mapping[str, str]) -> None:
    """Run lm-eval against the server.

    Leaves `results_<time>.json` and the samples. lm-eval reads the key from its environment.
    """
    arguments = {
        "model": server.endpoint.model,
        "base_url": server.endpoint.url + CHAT_PATH,
        "num_concurrent": job.eval_concurrencies[0],
        "max_gen_toks": _ANSWER_TOKENS,
    }
    command = ["lm_eval", "--model", "local-chat-completions", "--apply_chat_template"]
    command += ["--model_args", ",".join(f"{name}={value}" for name, value in arguments.items())]
    command += ["--tasks", job.eval_suite or environment.get("EVAL_TASKS") or "gsm8k"]
    command += ["--output_path", "results.json", "--log_samples"]
    if limit := environment.get("EVAL_LIMIT"):
        command += ["--limit", limit]
    try:
        run_command("launcher", command, job.folder, environment, {})
    finally:
        # lm-eval may count a dead server's silence as wrong answers.
        if server.has_exited() or not server.endpoint.still_generates():
            raise server.death("during the eval")
