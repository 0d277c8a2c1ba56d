# The lowest score, from 0 to 1, at which an eval passes. This one catches only a broken server.
# Once you know your model's score, set it a little below that.
default:
  gsm8k: 0.1
