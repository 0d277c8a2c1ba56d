"""Limits on input, each far above real use. docs/measure/configs.md lists them."""

FILE_BYTES = 16 * 1024 * 1024
NESTING = 64
# Values in one YAML file once aliases are expanded; a long text counts once per 32 characters.
YAML_VALUES = 1_000_000
ROWS = 100_000
# Configs that the new entries of one change name, counting repeats.
NAMED_CONFIGS = 100_000
RECIPE_VARIANTS = 500
