rules:
  unpinned-uses:
    config:
      policies:
        # Our own actions are released together under one moving tag, which is how adopters get
        # fixes. Every other action is pinned to a commit.
        infx/*: ref-pin
        "*": hash-pin
  self-repository:
    ignore: [run-sweep.yml, e2e-tests.yml, ci.yml]
