"""The lint action in the sweep, under act."""

from tests.support.act_example import small_change


def test_an_error_stops_the_sweep_before_any_gpu_job(pipeline):
    settings = pipeline.repository.read("infx.yaml") + "lint: {standard-rules: [engine-patch]}\n"
    pipeline.repository.commit({"infx.yaml": settings})
    files = small_change(pipeline.repository) | {"runners/setup.sh": "pip install vllm==0.1\n"}
    pipeline.open_pull(7, files, labels=["sweep-enabled"])
    run = pipeline.pull_request(7, "labeled", label="sweep-enabled")
    assert run.jobs == {"setup": "failure"}
    assert "[engine-patch]" in run.log
