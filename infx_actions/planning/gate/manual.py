"""The inputs of a dispatched run: written for a fork's pull request, read for any."""

import json
import re
from dataclasses import asdict, replace

from infx_actions.core.text import shorten
from infx_actions.github.events import Payload, PullRequest
from infx_actions.planning.gate.decision import Decision, ManualOptions
from infx_actions.planning.gate.labels import Labels, SweepKind

# Set by inputs of the same names. A fork's canary follows from its labels, which keeps the inputs
# to those that InferenceX's own workflow takes.
_FLAGS = ("trim_conc", "all_evals", "evals_only", "fail_fast", "agentx_fast")
# Our name for the input, and InferenceX's.
_ARGUMENTS = ("matrix-arguments", "generate-cli-command")
# A slip in one of these would otherwise show only on the GPU.
_OPTION_FORMS = {
    "duration-override": ("[1-9][0-9]{0,6}", "a number of seconds"),
    "power-producer-sha": ("[0-9a-fA-F]{7,64}", "a commit id"),
    "eval-limit": ("full|[0-9]{1,9}", "`full` or a number of samples"),
    "swebench-gen-mode": ("agentic|single-shot", "`agentic` or `single-shot`"),
}


def fork_test_name(pull: PullRequest) -> str:
    return f"External PR #{pull.number} @ {pull.head_sha[:12]}"


def fork_inputs(pull: PullRequest, base_sha: str, labels: Labels) -> dict[str, str]:
    kind = asdict(labels.kind(pull.labels))
    return {
        "test-name": fork_test_name(pull),
        "ref": pull.merge_sha,
        "changelog-base-ref": base_sha,
        "changelog-head-ref": pull.head_sha,
        **{flag.replace("_", "-"): json.dumps(kind[flag]) for flag in _FLAGS},
        "pr-labels-json": json.dumps(pull.labels),
    }


def decide_manual(event: Payload, labels: Labels) -> Decision:
    inputs = event.get("inputs", dict, {})
    ours, theirs = (event.text(f"inputs.{name}").strip() for name in _ARGUMENTS)
    arguments = ours or theirs
    base, head = (event.text(f"inputs.changelog-{end}-ref").strip() for end in ("base", "head"))
    present = _label_names(event.text("inputs.pr-labels-json"))
    flags = {f: inputs.get(f.replace("_", "-")) in (True, "true") for f in (*_FLAGS, "canary")}
    flags["canary"] |= labels.kind(present or ()).canary
    kind = SweepKind(**flags)
    if present is None:
        return Decision(False, "`pr-labels-json` must be a JSON list of names.", refused=True)
    if ours and theirs:
        fault = "`matrix-arguments` and `generate-cli-command` are one input. Fill in only one."
        return Decision(False, fault, refused=True)
    if fault := _fault(arguments, base, head, kind) or _fault_in_options(event):
        return Decision(False, fault, refused=True)
    reason = "The run was started by hand."
    decision = Decision(True, reason, kind, labels=present, options=_options(event))
    fork = re.fullmatch(r"External PR #([1-9]\d{0,9}) @ (\w{12})", event.text("inputs.test-name"))
    if fork and head.startswith(fork[2]):
        reason = f"A maintainer approved commit `{fork[2]}` of pull request {fork[1]}."
        decision = replace(decision, reason=reason, pr_number=int(fork[1]))
    return replace(decision, head_sha=head, base_sha=base, matrix_arguments=arguments)


def _options(event: Payload) -> ManualOptions:
    texts = {name: event.text(f"inputs.{name}").strip() for name in _OPTION_FORMS}
    return ManualOptions(
        test_name=event.text("inputs.test-name"),
        duration_override=int(texts["duration-override"] or 0) or None,
        require_power=event.get("inputs", dict, {}).get("require-power") in (True, "true"),
        power_producer_sha=texts["power-producer-sha"],
        eval_limit=texts["eval-limit"],
        swebench_gen_mode=texts["swebench-gen-mode"],
    )


def _fault_in_options(event: Payload) -> str:
    for name, (form, remedy) in _OPTION_FORMS.items():
        text = event.text(f"inputs.{name}").strip()
        if text and not re.fullmatch(form, text):
            return f"`{name}` is `{shorten(text)}`. Write {remedy}, or leave it empty."
    return ""


def _label_names(text: str) -> tuple[str, ...] | None:
    try:
        names = json.loads(text or "[]")
    except (ValueError, RecursionError):
        return None
    well_formed = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return tuple(names) if well_formed else None


def _fault(arguments: str, base: str, head: str, kind: SweepKind) -> str:
    if (arguments and (base or head)) or not (arguments or (base and head)):
        return (
            "Give either `matrix-arguments`, or both `changelog-base-ref` and `changelog-head-ref`."
        )
    if arguments and (kind.trim_conc or kind.all_evals or kind.evals_only):
        return (
            "The inputs `trim-conc`, `all-evals` and `evals-only` apply to a changelog. With "
            "`matrix-arguments`, write them there as flags."
        )
    return ""
