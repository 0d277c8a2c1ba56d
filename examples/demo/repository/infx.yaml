profile: plain
dispatch:
  # The server runs on the CPU, so a GPU that this machine may have is none of its business.
  check-machine: false
compare:
  # On a busy laptop the verdict may be "too noisy to tell", which need not fail a demo.
  fail-on-regression: false
