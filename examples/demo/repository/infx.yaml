profile: plain
dispatch:
  # The server runs on the CPU, so a GPU that this machine may have is none of its business.
  check-machine: false
