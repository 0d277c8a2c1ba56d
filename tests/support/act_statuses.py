"""What GitHub does between a sweep and sweep-status.yml, which act leaves out."""

from tests.support.signoff_routes import SignoffRoutes


class Statuses:
    def __init__(self, pipeline, parser):
        self.pipeline, self.parser = pipeline, parser
        self.posted = SignoffRoutes(pipeline.server).statuses
        pipeline.server.route("GET", "pulls/{pull_number}/files", self._files)

    def record_event(self, run):
        """Give a pull request's run the title that its workflow asks for."""
        path = self.pipeline.repository.root / ".github/workflows" / run.workflow
        name = self.parser.read(path)["run-name"]
        title = self.parser.value(name, {"github": {"event": run.event}})
        self.pipeline.routes.runs[run.id]["display_title"] = title

    def announce(self, run):
        """Run sweep-status.yml for a run that has ended."""
        self.record_event(run)
        event = {"action": "completed", "workflow_run": self.pipeline.routes.runs[run.id]}
        return self.pipeline.run("workflow_run", event, "sweep-status.yml")

    def of_head(self, context="sweep-result"):
        """The newest status of that name on the head of pull request 7."""
        posted = self.posted[self.pipeline.server.pulls[7]["head"]["sha"]]
        return [status for status in posted if status["context"] == context][-1]

    def _files(self, request):
        change = f"main...pull-{request.params['pull_number']}"
        names = self.pipeline.repository.git("diff", "--name-only", change).splitlines()
        return [{"filename": name} for name in names]
