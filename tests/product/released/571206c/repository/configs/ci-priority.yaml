# yaml-language-server: $schema=../.github/infx-schemas/ci-priority.schema.json
# A job's priority is the base score plus each adjustment that matches. Higher runs first.
version: 1
base-score: 1.0

adjustments:
  event:
    push: 2.0 # Merged changes go first.
  multi-node: 0.5 # Large allocations wait longest.
  additional-node: -0.001
  agentic: 0.25
  framework-prefix:
    dynamo: 0.1
