# yaml-language-server: $schema=.github/infx-schemas/settings.schema.json
# Settings for the example fleet. Every key is optional.
profile: plain

# A job that has passed in a pull request runs again only if its inputs change.
carry-over:
  enabled: true

dispatch:
  # These lines run the example on GitHub's own machines, with made-up numbers. Remove them
  # once you have GPU runners: a job then runs on its config's `runner` label, and the runner
  # `NAME_00` calls runners/launch_NAME.sh.
  runs-on: [ubuntu-latest]
  launcher: [bash, runners/launch_example.sh]
  post-process: [python3, runners/example_results.py, process]
