"""The list of what `init` copies. pyproject.toml ships each of these in the wheel."""

WORKFLOW_FOLDER = ".github/workflows"
SWEEP, STATUS, MANUAL = "run-sweep.yml", "sweep-status.yml", "e2e-tests.yml"
# These hold the triggers. A team gets the first three.
WORKFLOWS = (
    SWEEP,
    STATUS,
    MANUAL,
    "ingest-again.yml",
    "ingest-report.yml",
    "signoff-relay.yml",
    "signoff.yml",
)
# These hold the jobs, and are called where they are.
CALLED_WORKFLOWS = ("bind.yml", "sweep.yml", "run-shard.yml", "measure-again.yml", "follow-up.yml")
# What earlier releases copied as well.
RETIRED_WORKFLOWS = (
    "measure-again.yml",
    "remind.yml",
    "reuse-comment.yml",
    "run-shard.yml",
    "sweep-fork.yml",
    "sweep-history.yml",
)
# What the workflows read.
REMINDER = ".github/contributor-reminder.md"
CHECKLIST = "docs/PR_REVIEW_CHECKLIST.md"
# In its place under the profile `plain`, without the items for InferenceX's rules.
PLAIN_CHECKLIST = "examples/PLAIN_CHECKLIST.md"

# The example fleet, for a repository without configs. The configs keep their paths, and the
# contents of the starter folder go to the repository's root.
EXAMPLE_CONFIGS = "configs"
STARTER_FOLDER = "examples/starter"
# Of those, only `--all` writes this one.
PRIORITIES = "configs/ci-priority.yaml"

# In place of that, `--launcher` takes the contents of these folders.
LAUNCHER_FOLDER = "examples/launchers"
LAUNCHERS = {
    "vllm": ("common", "container", "vllm"),
    "sglang": ("common", "container", "sglang"),
    "endpoint": ("common", "endpoint"),
}

# The formats that people write by hand, for their editors.
SCHEMAS = (
    "changelog.schema.json",
    "ci-priority.schema.json",
    "golden-curve.schema.json",
    "master.schema.json",
    "runners.schema.json",
    "settings.schema.json",
    "settings",
    "thresholds.schema.json",
)
