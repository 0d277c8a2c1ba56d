# yaml-language-server: $schema=../../../../schemas/runners.schema.json
# Each label with the runners that carry it. Results name their hardware by the label, so rename
# `gpu` to what you have, such as `h100`, here and in the configs.
labels:
  gpu: [gpu_00]
