"""Whether two results of one point were measured alike, so that a difference is the server's."""

from typing import NamedTuple

from infx_actions.measurements.points.deployment import Deployment, Key
from infx_actions.measurements.points.measurement import Measurement

# Lengths that are drawn from a range move a mean by about 3%, and so does a chat template.
LENGTH_TOLERANCE = 0.10


class Conditions(NamedTuple):
    """What a point's labels leave open. What a row does not state is empty, and fits anything."""

    model: str
    client: str
    gpu_model: str
    # The real mean lengths, in tokens.
    prompt: float | None
    answer: float | None

    @classmethod
    def of(cls, result: Measurement) -> "Conditions":
        work = result.figures.work
        # Agentic sessions get further on a faster server, and a failed run has any lengths.
        is_fixed = bool(result.deployment.isl) and not result.defects
        return cls(
            model=_model(result.deployment),
            client=work.client or "",
            gpu_model=result.provenance.gpu_model,
            prompt=work.mean_input if is_fixed else None,
            answer=work.mean_output if is_fixed else None,
        )

    @property
    def names(self) -> Key:
        return self.model, self.client, self.gpu_model

    def difference_from(self, earlier: "Conditions") -> str:
        """Why the two cannot be compared, to follow "the baseline". Empty if they can."""
        if self == earlier:
            return ""
        for words, old, new in (
            ("is of the model", earlier.model, self.model),
            ("was measured by", earlier.client, self.client),
            ("ran on", earlier.gpu_model, self.gpu_model),
        ):
            if old and new and old.casefold() != new.casefold():
                return f"{words} {old}, not {new}"
        for noun, before, now in (
            ("prompts", earlier.prompt, self.prompt),
            ("answers", earlier.answer, self.answer),
        ):
            if before and now and max(before, now) > min(before, now) * (1 + LENGTH_TOLERANCE):
                return f"had {noun} of {before:,.0f} tokens, not {now:,.0f}"
        return ""


def _model(deployment: Deployment) -> str:
    """Its name without the owner. A local path, or the prefix as a served name, tells nothing."""
    name = (deployment.model_name or "").strip()
    if name.startswith(("/", ".", "~")) or name.lower() == deployment.model_prefix:
        return ""
    return name.rpartition("/")[2].lower()
