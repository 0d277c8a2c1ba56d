"""The fingerprints that a repository's own code gave a plan's rows, by ours for the same rows.

Only a job without privileges runs that code. Every other job reads this table as data.
"""

from collections.abc import Mapping

from infx_actions.core.errors import InputError
from infx_actions.core.files import parse_json
from infx_actions.core.schemas import check_shape
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import PlanJson, assemble, benchmark_jobs, eval_jobs
from infx_actions.planning.rows import FINGERPRINT

ARTIFACT, FILE = "recipe-fingerprints", "fingerprints.json"

FingerprintTable = Mapping[str, str]


def table_key(job: Job) -> str:
    """On one node the concurrency chooses the variant. On several, trimming may drop some."""
    conc = job.row.get("conc")
    return f"{job.fingerprint} {conc}" if isinstance(conc, int) else job.fingerprint


def parse_fingerprints(data: bytes, name: str) -> FingerprintTable:
    table: FingerprintTable = parse_json(data, name)
    check_shape("plan#fingerprints", table, name, "It is written by `infx dispatch bind`.")
    return table


def with_own_fingerprints(plan: PlanJson, table: FingerprintTable) -> PlanJson:
    """The plan with the table's fingerprints. A row that the table lacks keeps ours."""
    if not table:
        return plan
    jobs = [
        Job(job.row | {FINGERPRINT: table.get(table_key(job), job.fingerprint)})
        for job in benchmark_jobs(plan)
    ]
    return assemble([*jobs, *eval_jobs(plan)], plan["changelog_metadata"])


def require_covered(plan: PlanJson, table: FingerprintTable, name: str) -> None:
    """Refuse a table that was made for other rows."""
    for job in benchmark_jobs(plan):
        if table_key(job) not in table:
            message = (
                f"There is no fingerprint for `{job.exp_name}`. Run `infx dispatch bind` on this "
                "change again; on GitHub, re-run all jobs."
            )
            raise InputError.at("recipe-binding", name, 1, message)
