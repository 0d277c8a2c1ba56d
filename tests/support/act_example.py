"""The repository that the workflow tests run in: what `infx init` writes."""

import json

from tests.support.repository import Repository

CHANGELOG = "perf-changelog.yaml"
# One fixed-length config of two jobs and an eval, which keeps a run short.
SMALL_CONFIG = """\
small:
  image: vllm/vllm-openai:v0.20.0
  model: example/Wren-70B-FP8
  model-prefix: wren
  precision: fp8
  framework: vllm
  runner: h200
  multinode: false
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          - { tp: 2, conc-list: [4, 16] }
"""


def example_repository(root, *init_arguments):
    repository = Repository.create(root)
    assert repository.infx("init", "--all", *init_arguments).json["skipped"] == {}
    repository.commit({"infx.yaml": with_unread_notes(repository.read("infx.yaml"))}, "Start")
    return repository


def with_unread_notes(settings):
    """The example's settings, by which a push of README.md or notes.md leaves a result valid."""
    return settings.replace("dispatch:\n", "dispatch:\n  not-inputs: [README.md, notes.md]\n")


def posing_as_real(repository):
    """The example's launcher without its mark, since made-up numbers are never ingested."""
    script = "runners/example_results.py"
    return {script: repository.read(script).replace('**data, "synthetic": True', "**data")}


def with_entry(repository, *keys, number=7, description="Try a new image.", changelog=CHANGELOG):
    """The files of a change that appends one changelog entry."""
    entry = (
        f"\n- config-keys: {json.dumps(keys)}\n  description:\n    - {json.dumps(description)}\n"
        f"  pr-link: https://github.com/example/benchmarks/pull/{number}\n"
    )
    return {changelog: repository.read(changelog) + entry}


def small_change(repository, **entry):
    """The files of a change that adds the small config, and its entry."""
    return {"configs/small-master.yaml": SMALL_CONFIG} | with_entry(repository, "small", **entry)
