"""One job: launch it, insist on its results, and set them aside for upload."""

import contextlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.text import listing
from infx_actions.jobs.machine.host import Host
from infx_actions.jobs.machine.stamp import add_provenance
from infx_actions.jobs.running.environment import after_sourcing, make_interpreters, passed_on
from infx_actions.jobs.running.eval_labels import restore_labels, write_metadata
from infx_actions.jobs.running.files import JobFiles
from infx_actions.jobs.running.judge import require_measurements
from infx_actions.jobs.running.masking import SecretMask
from infx_actions.jobs.running.placeholders import fill
from infx_actions.jobs.running.post_process import add_job_labels, post_process, read_clients
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.jobs.running.process import Cancelled, run_command
from infx_actions.jobs.running.retry import launcher_asks_for_retry
from infx_actions.jobs.running.silence import SilenceWatch
from infx_actions.jobs.running.time_limit import time_limit
from infx_actions.jobs.running.uploads import SET_ASIDE, Upload, uploads
from infx_actions.jobs.running.variables import additional_variables
from infx_actions.jobs.search.running import RunningSearch
from infx_actions.jobs.serving.endpoint import KEY_VARIABLE
from infx_actions.jobs.serving.launcher import BuiltInLauncher, ProbeLauncher

EVAL_METADATA = "meta_env.json"
EVAL_RESULTS = "results*.json"


class Launch:
    def __init__(
        self,
        job: PreparedJob,
        inherited: Mapping[str, str],
        staging: Path,
        say: Callable[[str], None],
        host: Host,
        built_in: BuiltInLauncher | ProbeLauncher | None = None,
    ) -> None:
        """`staging` is an empty folder outside the checkout.

        Jobs that share a server are given the same `built_in`, and run in its order.
        """
        self._built_in = built_in or BuiltInLauncher([job])
        self.job = job
        self.staging = staging
        self._inherited = dict(inherited)
        self._say = say
        self._host = host
        self._passed = False
        # After a failure: nothing was measured, and the cause may be gone at another try.
        self.is_retriable = False
        secrets = [*job.settings.secrets, *([KEY_VARIABLE] if job.settings.is_built_in else [])]
        self.mask = SecretMask(inherited.get(name, "") for name in secrets)
        # Closing it stops what the job's commands left running, which would hold the GPUs.
        self._job_end = contextlib.ExitStack()

    def run(self) -> None:
        """Returns only if the job has measured all that it was asked to."""
        try:
            with self._job_end:
                self._run()
            self._passed = True
        finally:
            self._copy_masked()

    def clean_up(self) -> None:
        """Run `dispatch.cleanup` after the job."""
        with self._job_end:
            self._run_cleanup()

    def uploads(self) -> list[Upload]:
        """With secrets, these are folders that never hold anything but masked copies."""
        if not self.mask:
            return self._unmasked_uploads
        return [
            upload._replace(patterns=[str(self._masked_folder(upload))])
            for upload in self._unmasked_uploads
        ]

    def _run(self) -> None:
        self._add_interpreters()
        self._run_cleanup()
        if self.job.search:
            self._search()
        else:
            self._run_point()

    def _search(self) -> None:
        """The built-in launcher keeps its server. Any other is called for each probe."""
        if self.job.evaluates:
            raise InfxError("A search scores no answers. Run the row's eval with `eval-only`.")
        server = ProbeLauncher()

        def measure(conc: int, staging: Path) -> None:
            job = self.job.probe_at(conc)
            probe = Launch(job, self._inherited, staging, self._say, self._host, server)
            if job.settings.is_built_in:
                probe._run_point()
                return
            # Probes share their name, and a launcher may append to a file that it finds.
            (job.folder / f"{job.name}.json").unlink(missing_ok=True)
            try:
                with probe._job_end, time_limit(job.settings.timeout_minutes):
                    probe._add_interpreters()
                    probe._run_point()
            finally:
                probe.clean_up()

        with server.keeping_its_server():
            RunningSearch(self.job, measure, self.staging, self._say_masked).run()

    def _say_masked(self, line: str) -> None:
        self._say(self.mask.text(line))

    def _run_point(self) -> None:
        wait_seconds = self.job.settings.result_wait_seconds
        files = JobFiles(self.job.folder, wait_seconds, self._required_files)
        try:
            self._launch_and_judge(files)
        finally:
            # Part of a batch is worth keeping, and tells the collector what failed.
            if self.job.evaluates:
                self._take_eval(files)

    def _run_cleanup(self) -> None:
        if self.job.settings.cleanup:
            self._command("cleanup", self.job.settings.cleanup)

    @property
    def _unmasked_uploads(self) -> list[Upload]:
        return uploads(self.job.settings, self.job.placeholders, self.staging, self._passed)

    def _masked_folder(self, upload: Upload) -> Path:
        return self.staging / "masked" / upload.step

    def _copy_masked(self, step: str = "") -> None:
        """Fill the folder of one step's upload, or those of all."""
        for upload in self._unmasked_uploads if self.mask else ():
            top = self.staging if upload.step in SET_ASIDE else self.job.folder
            for inside, file in upload.files(top).items() if step in ("", upload.step) else ():
                try:
                    self.mask.copy(file, self._masked_folder(upload) / inside)
                except OSError as error:
                    self._say(f"warning: `{file}` is not kept: {error.strerror}.")

    def _launch_and_judge(self, files: JobFiles) -> None:
        settings, environment = self.job.settings, self._launcher_environment()
        if not self._built_in.has_served(self.job):
            try:
                self._host.check(self.job, environment, self._say)
            except InputError:
                self.is_retriable = True
                raise
        with self._host.watching(self.job):
            try:
                self._run_launcher(environment)
            except Cancelled:
                raise
            except InfxError:
                has_measured = files.fresh(*self._raw_patterns, EVAL_RESULTS)
                self.is_retriable = not has_measured and launcher_asks_for_retry(files)
                self._keep_what_a_failure_left(files)
                raise
        for pattern in self._required_files:
            files.wait_for("launcher", pattern)
        if self._leaves_rows:
            self._take_results(files.wait_for("launcher", *self._raw_patterns), files)
        if settings.verify and (self.job.tooling / settings.verify_if_exists).exists():
            self._command("verify", settings.verify)
        elif settings.verify:
            self._say(
                f"There is no `{settings.verify_if_exists}`, so `dispatch.verify` is skipped."
            )
        if self.job.evaluates:
            files.wait_for("launcher", EVAL_RESULTS)

    def _add_interpreters(self) -> None:
        job = self.job
        found, unmade = make_interpreters(
            job.settings.interpreters, job.folder, self.staging / "python", self._inherited
        )
        self._inherited |= found
        self.job = replace(job, placeholders={**job.placeholders, **found})
        if unmade:
            self._say(
                f"warning: uv is not installed, so {' and '.join(unmade)} is this machine's "
                "python3. If that lacks a package, install uv, or set the variable."
            )

    def _launcher_environment(self) -> dict[str, str]:
        job = self.job
        present = [name for name in job.settings.source if (job.folder / name).is_file()]
        for name in job.settings.source:
            if name not in present:
                self._say(f"warning: There is no `{name}` to source. See `dispatch.source`.")
        # A row's additional settings have the last word, also over what is sourced.
        added = additional_variables(job)
        before = {name: value for name, value in self._environment.items() if name not in added}
        return after_sourcing(present, job.folder, before, self._job_end) | added

    def _run_launcher(self, environment: Mapping[str, str]) -> None:
        job = self.job
        if job.settings.is_built_in:
            self._built_in.run(job, environment)
            return
        minutes = job.settings.silence_minutes
        silence = SilenceWatch(minutes, job.folder, job.settings.watched_logs) if minutes else None
        run_command(
            "launcher",
            job.settings.launcher,
            job.folder,
            environment,
            job.placeholders,
            silence,
            job_end=self._job_end,
            on_cancel=lambda: self._copy_masked("logs"),
        )

    def _keep_what_a_failure_left(self, files: JobFiles) -> None:
        raw_files = files.fresh(*self._raw_patterns) if self._leaves_rows else []
        if raw_files and (not self._is_fixed or self.job.settings.post_process_after_failure):
            # The launcher's failure is the one to report.
            with contextlib.suppress(InfxError):
                self._take_results(raw_files, files)

    def _take_results(self, raw_files: list[Path], files: JobFiles) -> None:
        results, settings = raw_files, self.job.settings
        has_command = bool(settings.post_process or settings.post_process_all)
        if self._is_fixed and has_command:
            results = post_process(self.job, raw_files, files, self._tooling_environment)
        try:
            if self._is_fixed and not has_command:
                # These rows keep the request counts, so the clients' files need no judging.
                results = raw_files = read_clients(self.job, raw_files, self._host, self._say)
            add_job_labels(self.job, results)
            add_provenance(self._host, self.job, files, results)
            require_measurements(self.job, results, raw_files, self._say)
        except InfxError:
            # Under the usual name a dashboard would publish them.
            self._set_aside("refused", results)
            raise
        self._set_aside("result", results)

    def _take_eval(self, files: JobFiles) -> None:
        if (results := files.fresh(EVAL_RESULTS)) and not files.fresh(EVAL_METADATA):
            write_metadata(self.job.folder / EVAL_METADATA, self.job, results)
        self._set_aside("eval", files.fresh(*self.job.settings.artifacts["eval"].files))
        uploaded, lost = self.staging / "eval" / EVAL_METADATA, self.job.settings.lost_eval_labels
        add_provenance(self._host, self.job, files, [uploaded])
        if restored := restore_labels(uploaded, self.job, lost):
            self._say(f"`{EVAL_METADATA}` had defaults, and gets the plan's {listing(restored)}.")

    @property
    def _required_files(self) -> list[str]:
        return [fill(text, self.job.placeholders) for text in self.job.settings.required_files]

    @property
    def _is_fixed(self) -> bool:
        return self.job.workload.has_lengths

    @property
    def _leaves_rows(self) -> bool:
        return not self.job.is_eval and bool(self.job.settings.artifacts["result"].name)

    @property
    def _raw_patterns(self) -> list[str]:
        job, name = self.job, self.job.name
        if job.is_multinode or job.workload.whole_item_on_one_node:
            return [f"{name}_*.json", f"{name}.json"]
        return [f"{name}.json"]

    @property
    def _environment(self) -> dict[str, str]:
        return {**self._inherited, **self.job.variables}

    @property
    def _tooling_environment(self) -> dict[str, str]:
        """In a workflow of the repository's own, these commands were steps after the launcher's."""
        return self._environment | passed_on(self._inherited) | self.job.tooling_variables

    def _command(self, setting: str, words: Sequence[str]) -> None:
        folder, placeholders = self.job.folder, self.job.placeholders
        run_command(
            setting, words, folder, self._tooling_environment, placeholders, job_end=self._job_end
        )

    def _set_aside(self, kind: str, paths: list[Path]) -> None:
        for path in filter(Path.is_file, paths):
            target = self.staging / kind / path.relative_to(self.job.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
