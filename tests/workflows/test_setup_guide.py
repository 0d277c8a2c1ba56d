"""docs/github/setup.md, followed from an engine's repository to a verdict, under act."""

import re

from tests.product.test_docs import follow
from tests.support.act import Pipeline
from tests.support.act_statuses import Statuses
from tests.support.served import AIPERF, Lab

LABEL = "full-sweep-enabled"


def test_the_guide_leads_to_a_verdict_in_a_pull_request(server, tools, parser, tmp_path):
    lab = Lab(tmp_path)
    repository = lab.repository
    engine = {
        "Makefile": "server:\n\tinstall -D src/server build/server\n",
        "src/server": f"#!/bin/bash\n{lab.serve('delay=0.01')}\n",
        ".gitignore": "build/\n",
    }
    repository.commit(engine)
    # Later runs get the first one's figures, so that the verdict is the same on any machine.
    kept = tmp_path / "kept"
    lab.add_tool("aiperf", f'cp -r {kept} results || {{ {AIPERF} "$@" && cp -r results {kept}; }}')
    follow("github/setup", repository.root, **lab.env)
    assert repository.infx("doctor").rules() == ["not-checked"]
    added = repository.git("diff", "--name-only", "main").split()
    assert (len(added), repository.git("status", "--porcelain")) == (7, "")

    pipeline = Pipeline(repository, server, tools, tmp_path)
    pipeline.runner_labels.append("h100")
    pipeline.runner_tools.append(lab.tools.root)
    statuses = Statuses(pipeline, parser)
    server.route("GET", "", lambda _: {"default_branch": "main"})
    repository.git("branch", "pull-6")
    pipeline.open_pull(6, {})
    merged = pipeline.push(pipeline.merge(6))
    ended = {"action": "completed", "workflow_run": pipeline.routes.runs[merged.id]}
    assert pipeline.run("workflow_run", ended, "sweep-status.yml").jobs == {"record": "success"}

    pipeline.open_pull(7, {"src/server": engine["src/server"] + "# Tuned.\n"}, labels=[LABEL])
    sweep = pipeline.pull_request(7, "labeled", label=LABEL)
    assert set(sweep.jobs.values()) == {"success"}
    (comment,) = server.bodies(7)
    assert re.search(r"unchanged \| qwen", comment), comment
    statuses.announce(sweep)
    assert statuses.of_head()["state"] == "success"
