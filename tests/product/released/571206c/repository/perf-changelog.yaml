# yaml-language-server: $schema=.github/infx-schemas/changelog.schema.json
# Each entry asks for a sweep of the configs it names. Append one with `infx changelog add`.
