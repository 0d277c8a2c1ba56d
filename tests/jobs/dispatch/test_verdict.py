import pytest

from infx_actions.core.errors import UsageError
from infx_actions.jobs.dispatch.verdict import DUE_WHEN, judge

FULL = {"canary": "{}", "benchmarks": "[1]", "evals": "[1]", "jobs": "3", "eval-jobs": "1"}
FULL |= {"ingest": "true"}


def needs(setup, others="skipped", sweep="true"):
    return {name: {"result": others} for name in DUE_WHEN} | {
        "check-changelog": {"result": "success", "outputs": {"sweep": sweep}},
        "setup": {"result": "success" if setup else "skipped", "outputs": setup},
    }


@pytest.mark.parametrize(
    ("context", "reason"),
    [
        (needs(FULL, "success"), "3 in all"),
        (needs({}, sweep="false"), "Nothing was swept"),
        (needs({"jobs": "0", "ingest": "false"}), "plans no jobs"),
        (needs({"jobs": "0", "reused-run-id": "5"}), "Run 5 is reused"),
    ],
)
def test_a_pass_says_what_it_means(context, reason):
    assert judge(context).faults == []
    assert reason in judge(context).reason


@pytest.mark.parametrize("result", ["failure", "cancelled", "skipped", ""])
@pytest.mark.parametrize("job", ["check-changelog", "setup", *DUE_WHEN])
def test_no_due_job_may_do_anything_but_succeed(job, result):
    context = needs(FULL, "success")
    context[job]["result"] = result
    assert [job in fault for fault in judge(context).faults] == [True]


@pytest.mark.parametrize(("blocks", "faults"), [("true", 1), ("false", 0)])
def test_a_green_sweep_fails_if_it_cannot_meet_the_request_for_reuse(blocks, faults):
    reuse = {"reuse-sweep-gate": {"result": "success", "outputs": {"blocks-merge": blocks}}}
    assert len(judge(needs(FULL, "success") | reuse).faults) == faults


def test_faulty_wiring_fails():
    forgotten = needs(FULL, "success")
    del forgotten["evals"]
    assert judge(forgotten).faults
    assert judge(needs({}, sweep="")).faults
    assert judge(needs({"fail-fast": "true"})).faults
    assert judge(needs({}, sweep="false") | {"extra": {"result": "failure"}}).faults
    with pytest.raises(UsageError):
        judge({})
