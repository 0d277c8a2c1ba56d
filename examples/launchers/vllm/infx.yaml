# yaml-language-server: $schema=../../../schemas/settings.schema.json
profile: plain

dispatch:
  launcher: [bash, runners/launch_vllm.sh]

# Rows of these lengths get an eval, from a concurrency of 16.
matrix:
  eval-lengths: [[1024, 256]]
