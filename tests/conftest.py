from tests.support import openapi


def pytest_terminal_summary(terminalreporter):
    """Say what a run without the optional parts did not check."""
    if not openapi.in_use():
        terminalreporter.write_line(
            "Requests and replies were not checked against GitHub's API description. "
            ".ci/install-tools fetches it."
        )
