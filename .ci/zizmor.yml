rules:
  unpinned-uses:
    config:
      policies:
        "*": hash-pin
  self-repository:
    ignore: [run-sweep.yml, sweep.yml, sweep-status.yml, e2e-tests.yml, ci.yml]
