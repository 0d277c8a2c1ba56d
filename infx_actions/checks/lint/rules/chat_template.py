"""`chat-template`: a draft's acceptance is realistic only on prompts in the chat template."""

import re
from collections.abc import Iterator, Sequence

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.deployments import LintTarget
from infx_actions.checks.lint.reading.statements import ScriptLine
from infx_actions.core.findings import Finding

RULE = "chat-template"
_SWITCH = "use-chat-template"
# A client with one of these sends its prompts to a chat endpoint, or applies the template itself.
_CHAT_OPTIONS = (
    r"--endpoint[= ]\S*/chat/completions",
    r"--backend[= ]\S*-chat\b",
    r"--endpoint-type[= ]\W?chat\b",
    r"--apply-chat-template\b",
    r"(?<![\w-])--dsv4(?![\w-])",
)
_WHY = "Without the template, the draft's acceptance is not that of real traffic."


def chat_template(deployment: LintTarget) -> Iterator[Remark]:
    if not deployment.speculative or deployment.for_evals:
        return
    rules, job = deployment.rules, deployment.job
    on, stated = deployment.enabled(_SWITCH), deployment.stated(_SWITCH)
    chat = _matching(deployment.commands, _CHAT_OPTIONS)
    clients = _matching(deployment.commands, rules.benchmark_clients)
    if literal := [setting for setting in on if setting.is_literal]:
        yield Note(RULE, "verified", f"`{literal[0].file}` sets {literal[0]}.")
    elif chat:
        yield Note(RULE, "verified", f"`{chat[0].file}` has its client apply the chat template.")
    elif stated and not on:
        message = f"{stated[0]} is set with speculative decoding. {_WHY} Switch it on."
        yield stated[0].finding(RULE, "error", message)
    elif on:
        yield Note(RULE, "unseen", f"{on[0]} in `{on[0].file}` is only known at launch.")
    elif deployment.agentic:
        yield Note(RULE, "unseen", "Agentic traces are replayed by a client that is not read here.")
    elif clients:
        message = (
            f"This client measures speculative decoding on raw prompts. {_WHY} "
            "Add `--use-chat-template`."
        )
        yield Finding(RULE, "error", clients[0].file, clients[0].line, message, _SWITCH, "absent")
    elif job and job.item.written.format.has_recipes and not job.is_multinode:
        yield Note(RULE, "unseen", "The launcher sets the template for single-node recipes.")
    elif (kind := deployment.stated("benchmark.type")) and kind[0].value != "custom":
        message = (
            "This recipe speculates and leaves the chat template to the client's default. "
            "Add `use_chat_template: true`."
        )
        yield kind[0].finding(RULE, "warning", message)
    else:
        yield Note(RULE, "unseen", f"No benchmark client was found for `{deployment.name}`.")


def _matching(commands: Sequence[ScriptLine], expressions: Sequence[str]) -> list[ScriptLine]:
    return [c for c in commands if any(re.search(e, c.expanded) for e in expressions)]
