# yaml-language-server: $schema=../../../schemas/settings.schema.json
profile: plain

dispatch:
  launcher: built-in
  # If the server needs a key, export OPENAI_API_KEY. For GitHub, add this and run
  # `infx dispatch secrets`.
  # secrets:
  #   OPENAI_API_KEY: OPENAI_API_KEY

# Only rows of these lengths get an eval, and only from this concurrency up.
matrix:
  eval-lengths: [[1024, 256]]
  eval-min-conc: 16
