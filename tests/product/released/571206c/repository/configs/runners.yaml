# yaml-language-server: $schema=../.github/infx-schemas/runners.schema.json
# Example runners. `labels` maps each `runs-on` label to the runners that carry it.
# A job on the runner `example_00` calls runners/launch_example.sh.
labels:
  h200: [example_00, example_01]
  gb200: [example_10]
  cluster:h200-example: [example_00, example_01]
  cluster:gb200-example: [example_10]

hardware:
  cluster:h200-example:
    available-cpu-dram-mib: 3_000_000
    gpus-per-node: 8
  cluster:gb200-example:
    available-cpu-dram-mib: 900_000
    gpus-per-node: 4
