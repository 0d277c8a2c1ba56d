# yaml-language-server: $schema=../../../schemas/settings.schema.json
profile: plain

# A job that has passed in a pull request runs again only if its inputs change.
carry-over:
  enabled: true

dispatch:
  # It runs a config's `image` in Docker, or its `serve` command.
  launcher: built-in

# Only rows of these lengths get an eval, and only from this concurrency up.
matrix:
  eval-lengths: [[1024, 256]]
  eval-min-conc: 16
