# yaml-language-server: $schema=../../../schemas/settings.schema.json
dispatch:
  launcher: [bash, runners/launch_sglang.sh]
  post-process: []
  require-rows: true

# Rows of these lengths get an eval, from a concurrency of 16.
matrix:
  eval-lengths: [[1024, 256]]

links:
  performance-url: "{run-url}"
  accuracy-url: "{run-url}#artifacts"
