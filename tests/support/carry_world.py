"""A pull request whose setup job runs for real, and whose GPU jobs are only recorded."""

import itertools
import json
from datetime import UTC, datetime, timedelta

from infx_actions.jobs.dispatch.names import result_name
from infx_actions.jobs.running.receipt import receipt_name
from infx_actions.planning.job import Job
from tests.support.act_example import example_repository, small_change
from tests.support.reuse_routes import ReuseRoutes

LABEL = "full-sweep-enabled"


def listed_job(name, conclusion, minutes_ago):
    """An hour's job, as GitHub lists it."""
    end = datetime.now(UTC) - timedelta(minutes=minutes_ago)
    times = {"started_at": end - timedelta(hours=1), "completed_at": end}
    job = {"name": name, "status": "completed", "conclusion": conclusion}
    job |= {"runner_name": "example_00", "run_attempt": 1}
    return job | {key: time.strftime("%Y-%m-%dT%H:%M:%SZ") for key, time in times.items()}


def carried_record(row, job_id):
    """The jobs.json of a run that carried this one job from run 40."""
    artifacts = [{"id": 1, "name": "bmk_R", "kind": "result"}]
    origin = {"run-id": 40, "commit": "c" * 40, "finished": "2026-02-27T10:00:00Z"}
    job = {"id": job_id, "name": "p1.000 | carried", "priority": "1.000", "queue-token": "0" * 32}
    job |= {"runs-on": ["h200"], "timeout-minutes": 60, "row": row}
    job["origin"] = origin | {"seconds": 900, "artifacts": artifacts}
    return {"canary": None, "shards": [], "carried": [job], "agentx-fast": False}


def running(planned):
    canary = [planned["canary"]] if planned["canary"] else []
    return canary + [job for shard in planned["shards"] for job in shard["jobs"]]


class CarryWorld:
    def __init__(self, folder, server):
        self.folder, self.server, self.routes = folder, server, ReuseRoutes(server)
        self.repository = example_repository(folder / "origin")
        self.jobs, self._run_ids = {}, itertools.count(101)
        # The repository of the pull request's head, if it is another.
        self.fork = None
        server.route("GET", "actions/runs/{run_id}/jobs", self._listed)
        self.repository.git("switch", "-qc", "pull-7")
        self.repository.commit(small_change(self.repository))

    def set_on_main(self, settings):
        self.repository.git("switch", "-q", "main")
        self.repository.commit({"infx.yaml": settings(self.repository.read("infx.yaml"))})
        self.repository.git("switch", "-q", "pull-7")
        self.repository.git("merge", "-q", "main")

    def set_up(self, *labels, **environment):
        """The outcome of `dispatch jobs`, whose JSON is jobs.json."""
        git, self.run_id = self.repository.git, next(self._run_ids)
        head, base = git("rev-parse", "HEAD"), git("rev-parse", "main")
        self.server.add_pull(7, head=head, base=base, fork=self.fork)["head"]["ref"] = "pull-7"
        decision = {"sweep": True, "reason": "", "canary": True, "labels": [LABEL, *labels]}
        decision |= {"event": "pull_request", "pr-number": 7, "head-sha": head, "base-sha": base}
        plan, decided, found = (self.folder / name for name in ("plan", "decision", "found"))
        decided.write_text(json.dumps(decision))
        environment |= self.server.environment | {"GITHUB_RUN_ID": self.run_id}
        self.repository.infx("plan", "--base-ref", base, "--output", plan)
        both = ("--plan", plan, "--decision", decided)
        self.found = self.repository.infx(
            "carry", "find", *both, "--output", found, env=environment
        )
        if self.found.code:
            return self.found
        return self.repository.infx(
            "dispatch", "jobs", *both, "--carry-over", found, env=environment
        )

    def sweep(self, *labels, failing=(), minutes_ago=None, attempt=1, **run):
        """Set a run up and record its end. `failing` has the ends of jobs' names."""
        planned = self.set_up(*labels).json
        minutes_ago = minutes_ago or 1000 - self.run_id
        artifacts, jobs = {"sweep-plan": {"jobs.json": planned}}, []
        for job in running(planned):
            row, fails = job["row"], job["name"].endswith(tuple(failing))
            name = result_name(Job(row), "example_00", job["id"], attempt)
            listed = listed_job(job["name"], "failure" if fails else "success", minutes_ago)
            jobs.append(listed | {"run_attempt": attempt})
            if row.get("eval-only"):
                # An eval that misses its threshold has uploaded its scores all the same.
                left = {f"eval_{row['exp-name']}_{name}": {"results.json": {}}}
            else:
                left = {f"server_logs_{name}": {"server.log": b"ready"}}
                left |= {} if fails else {f"bmk_{name}": {f"agg_{name}.json": {}}}
            artifacts |= left | {receipt_name(job["id"], attempt, left): {"artifacts.txt": b""}}
        jobs += [listed_job(f"carry {job['id']}", "success", 1) for job in planned["carried"]]
        self.jobs[self.run_id] = jobs
        self.routes.add_run(self.run_id, planned["head-sha"], "pull-7", artifacts, **run)
        return planned

    def _listed(self, request):
        jobs = self.jobs.get(int(request.params["run_id"]))
        return None if jobs is None else {"jobs": jobs}
