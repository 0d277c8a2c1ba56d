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
    # The model's name on Hugging Face, if your server calls it something else.
    # TOKENIZER: Qwen/Qwen2.5-1.5B-Instruct
  # If it needs a key, export OPENAI_API_KEY. For GitHub, add this and run `infx dispatch secrets`.
  # secrets:
  #   OPENAI_API_KEY: OPENAI_API_KEY

# Only rows of these lengths get an eval, and only from this concurrency up.
matrix:
  eval-lengths: [[1024, 256]]
  eval-min-conc: 16
