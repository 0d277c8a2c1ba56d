# yaml-language-server: $schema=../../../schemas/settings.schema.json
profile: plain

# Your server can change while the repository does not, so every push measures it again.
carry-over:
  enabled: false

dispatch:
  launcher: [bash, runners/launch_endpoint.sh]
  variables:
    # Where your server listens.
    BASE_URL: http://localhost:8000
  # If it needs a key, export OPENAI_API_KEY. For GitHub, add this and run `infx dispatch secrets`.
  # secrets:
  #   OPENAI_API_KEY: OPENAI_API_KEY

# Rows of these lengths get an eval, from a concurrency of 16.
matrix:
  eval-lengths: [[1024, 256]]
