# yaml-language-server: $schema=schemas/settings.schema.json
# Lets this repository's own pipeline sweep the example fleet, with the files in examples/starter.
# The settings that `infx init` writes are examples/starter/infx.yaml.

dispatch:
  runs-on: [ubuntu-latest]
  check-machine: false
  launcher: [bash, examples/starter/runners/launch_example.sh]
  post-process: [python3, examples/starter/runners/example_results.py, process]

evals:
  thresholds: examples/starter/utils/evals/thresholds.yaml

golden:
  folders: [examples/submission-rules/golden_al_distribution]

lint:
  models-files: [examples/submission-rules/MODELS.md]

links:
  performance-url: "{run-url}"
  accuracy-url: "{run-url}#artifacts"
