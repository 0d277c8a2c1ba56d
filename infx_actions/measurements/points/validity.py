"""The one rule for what is a measurement. The job and every reader of results apply it.

A result is judged on what it states: a figure or label that it lacks is no fault.
"""

import re
from collections.abc import Mapping
from typing import Any

from infx_actions.core.findings import Finding
from infx_actions.core.text import listing
from infx_actions.measurements.points.defects import Defect
from infx_actions.measurements.points.deployment import Deployment
from infx_actions.measurements.points.figures import Figures
from infx_actions.measurements.points.labels import contradictions
from infx_actions.measurements.points.planned_work import PlannedWork, work_defects
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.values import positive, shown, text, whole
from infx_actions.planning.job import Job

_CONC_IN_NAME = re.compile(r"_conc(?:urrency)?_?([0-9]{1,9})(?=[_.])")


def stated_conc(result: Mapping[str, Any]) -> int | None:
    return whole(result.get("conc", result.get("users"))) or None


def is_result_row(value: object) -> bool:
    """Whether it is labelled well enough to be published. A client's own file is not."""
    if not isinstance(value, dict):
        return False
    model = text(value.get("infmax_model_prefix")) or text(value.get("model"))
    return bool(model and text(value.get("hw")) and stated_conc(value))


def seconds_given(job: Job, settings: MeasurementSettings, agentx_fast: bool) -> float | None:
    """How long a row's benchmark is to run. Only an agentic one runs for a set time."""
    if not job.seconds:
        return None
    return min(job.seconds, settings.fast_seconds) if agentx_fast else job.seconds


def figure_defects(
    figures: Figures,
    settings: MeasurementSettings,
    planned: PlannedWork,
    *,
    needs_throughput: bool,
) -> list[Defect]:
    """Why a result is no measurement of the work that its labels, or its job, ask for."""
    work = figures.work
    succeeded, failed = work.succeeded, work.failed
    empty = f" {work.empty:,} of them generated no token." if work.empty else ""
    if succeeded == 0:
        counted = f"; {failed:,} failed" if failed else ""
        counted += f"; {work.cut_off:,} were cut off" if work.cut_off else ""
        return [Defect("no-requests", f"No request succeeded{counted}.{empty}")]
    defects = []
    throughput = figures.client_throughput if figures.throughput is None else figures.throughput
    if throughput is not None and not positive(throughput):
        defects.append(Defect("no-throughput", f"Its throughput is {shown(throughput)}."))
    elif needs_throughput and figures.throughput is None:
        defects.append(Defect("no-throughput", "It has no throughput."))
    if figures.output is not None and not positive(figures.output):
        fault = "It generated no token"
        if isinstance(figures.output, str):
            fault = "It has text where a number belongs"
        sentence = f"{fault}: its output is {shown(figures.output)}."
        defects.append(Defect("no-output", sentence))
    if succeeded and failed and failed / (succeeded + failed) > settings.max_failed_share:
        total = succeeded + failed
        sentence = (
            f"{failed:,} of {total:,} requests failed ({failed / total:.1%}), over the "
            f"{settings.max_failed_share * 100:g}% that `measurement.max-failed-share` allows."
            + empty
        )
        defects.append(Defect("failed-requests", sentence))
    if figures.calls_itself_failed:
        counted = (
            f", with {failed:,} of {succeeded + failed:,} lost" if succeeded and failed else ""
        )
        sentence = f"Its `benchmark_outcome.status` is `failed`{counted}."
        defects.append(Defect("calls-itself-failed", sentence))
    # Where the run failed, its lengths and load are only what follows from that.
    return defects or work_defects(work, planned, figures.slowest_request)


def plan_defects(
    figures: Figures,
    stated: Deployment,
    planned: Deployment,
    seconds: float | None,
    settings: MeasurementSettings,
) -> list[Defect]:
    """The signs that show only beside the plan. `seconds` is the time that the job was given."""
    defects = []
    ran, share = figures.work.seconds, settings.min_duration_share
    if planned.workload.is_timed and seconds and ran is not None and ran < seconds * share:
        sentence = (
            f"It ran for {ran:,.0f} of {seconds:,.0f} seconds, under the {share * 100:g}% that "
            "`measurement.min-duration-share` asks for."
        )
        defects.append(Defect("stopped-early", sentence))
    if wrong := contradictions(stated, planned):
        sentence = f"Its labels contradict the plan: {'; '.join(map(str, wrong))}."
        remedy = "Check which variables reach the launcher's post-processing."
        defects.append(Defect("contradicts-plan", sentence, remedy))
    return defects


def job_findings(
    job: Job, files: Mapping[str, Any], settings: MeasurementSettings, seconds: float | None
) -> list[Finding]:
    """Why a throughput job must fail, given its result files by name; nothing if it measured."""
    planned, findings = Deployment.planned(job, settings), []
    results = {name: value for name, value in files.items() if isinstance(value, dict)}
    for name, result in results.items():
        figures, is_row = Figures.stated(result), is_result_row(result)
        needs_throughput = is_row and planned.workload.makes_tokens
        work = PlannedWork.of(planned, _conc_of(name, result, set(job.concurrencies)))
        defects = figure_defects(figures, settings, work, needs_throughput=needs_throughput)
        # A file that is no row is published under the job's labels, whatever words it holds itself.
        stated = Deployment.stated(result, settings) if is_row else planned
        defects += plan_defects(figures, stated, planned, seconds, settings)
        for defect in defects:
            message = f"`{name}` is no measurement. {defect.sentence} {defect.remedy}"
            findings.append(Finding("failed-result", "error", name, 1, message, name, defect.cause))
    return findings + _missing_concurrencies(job, results)


def _missing_concurrencies(job: Job, results: Mapping[str, Mapping[str, Any]]) -> list[Finding]:
    wanted = set(job.concurrencies)
    found = {_conc_of(name, result, wanted) for name, result in results.items()}
    # A file that does not say what it measured may hold any of them.
    if None in found or not (missing := sorted(wanted - found)):
        return []
    measured = listing(sorted(filter(None, found)))
    message = (
        f"Concurrency {listing(missing)} has no result"
        + (f"; the job left results for {measured}. " if measured else ". ")
        + "Read the launcher's output and the server logs."
    )
    return [Finding("missing-result", "error", "", 0, message, job.exp_name, "no-result")]


def _conc_of(name: str, result: Mapping[str, Any], wanted: set[int]) -> int | None:
    if conc := stated_conc(result) or whole(result.get("max_concurrency")):
        return conc
    named = [int(digits) for digits in _CONC_IN_NAME.findall(name)]
    return named[-1] if named and named[-1] in wanted else None
