# yaml-language-server: $schema=../../../schemas/settings.schema.json
profile: plain

# A job that has passed in a pull request runs again only if its inputs change.
carry-over:
  enabled: true

dispatch:
  launcher: [bash, runners/launch_vllm.sh]

# Rows of these lengths get an eval, from a concurrency of 16.
matrix:
  eval-lengths: [[1024, 256]]
