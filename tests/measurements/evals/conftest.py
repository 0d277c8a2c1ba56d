import pytest

from tests.measurements.evals.samples import THRESHOLDS, metadata, strict_json, write
from tests.support.commands import infx


class Workspace:
    """A plain folder with no repository and no settings. Artifacts go below `in/`."""

    def __init__(self, root):
        self.root = root
        write(root, {"thresholds.yaml": THRESHOLDS})

    def job(self, files, name="eval_a", **changes):
        write(self.root / "in" / name, {"meta_env.json": metadata(**changes), **files})

    def collect(self, plan=None):
        if plan:
            write(self.root, {"plan.json": plan})
        return self._run("collect", "in", "all", *(["--plan", "plan.json"] if plan else []))

    def check(self, *options, folder="in", **env):
        return self._run("check", folder, "--thresholds", "thresholds.yaml", *options, **env)

    def _run(self, *arguments, **env):
        (self.root / "summary.md").write_text("")
        env["GITHUB_STEP_SUMMARY"] = self.root / "summary.md"
        return infx("evals", *arguments, cwd=self.root, env=env)

    @property
    def rows(self):
        return strict_json(self.root / "agg_eval_all.json")

    @property
    def scores(self):
        return [row["score"] for row in self.rows]

    @property
    def summary(self):
        return (self.root / "summary.md").read_text()


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)
