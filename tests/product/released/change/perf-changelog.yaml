# yaml-language-server: $schema=.github/infx-schemas/changelog.schema.json
# Each entry asks for a sweep of the configs it names. Append one with `infx changelog add`.

- config-keys: ["small", "wren-fp4-gb200-dynamo-sglang-agentic"]
  description:
    - "Try a new image."
  pr-link: https://github.com/example/benchmarks/pull/7
