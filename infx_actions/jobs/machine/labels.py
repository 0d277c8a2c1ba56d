"""The model of GPU that a runner label promises, such as an H100 for `cluster:8xh100-lab`."""

import re

from infx_actions.jobs.machine.devices import Gpu

# Only names that can hardly mean anything else: `a3`, `p5` and `b12` are machines and racks.
_MODEL = re.compile(
    r"""
    (?: (?<![a-z0-9]) | (?<=x) )
    ( g?[abhv][1-8]00 | gb10 | h20 | a10g? | a[34]0 | l40s? | l20 | [lt]4
    | mi[1-9][0-9]{2}[xa]?
    | a[2-6][05]00 | [2-5]0[5-9]0
    | (?: (?<=rtx) | (?<=rtx[ _-]) | (?<=pro[ _-]) ) [2-6][05]00
    )
    (?![0-9])
    """,
    re.VERBOSE,
)
# The V100 and the A100 each come in two sizes.
_SIZE = re.compile(r"(?<![0-9])(16|32|40|80)g")


def names_a_model(label: str) -> bool:
    return bool(_MODEL.search(label.lower()))


def fits_label(gpu: Gpu, label: str) -> bool:
    """Whether a GPU is what a runner label promises.

    False only if the label names a model and the tool names another, or a part of one.
    """
    label, name = label.lower(), gpu.model.lower()
    promised = set(_MODEL.findall(label))
    # A driver that is older than its GPU says `NVIDIA Graphics Device`, or gives a PCI id.
    if not promised or not re.search(r"[0-9]", name) or name.startswith("0x"):
        return True
    if gpu.mig_profile and "mig" not in label and gpu.mig_profile not in label:
        return False
    sizes = _SIZE.findall(label), _SIZE.findall(name)
    if all(sizes) and set(sizes[0]).isdisjoint(sizes[1]):
        return False
    # People leave the last letter off an MI300X or an A10G.
    found = {form for model in _MODEL.findall(name) for form in (model, model.rstrip("xag"))}
    return not promised.isdisjoint(found)
