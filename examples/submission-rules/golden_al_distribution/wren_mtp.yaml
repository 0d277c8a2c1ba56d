# yaml-language-server: $schema=../../../schemas/golden-curve.schema.json
# The acceptance length that agentic jobs simulate, by draft length. These numbers are made up.
# The file's name is <model-prefix>_<method>.yaml.
wren-70b:
  thinking_on:
    1: 1.81
    2: 2.36
    3: 2.74
  thinking_off:
    1: 1.88
    2: 2.52
    3: 2.97
