- id: infx-changelog-fix
  name: Repair the perf changelog
  entry: infx changelog fix
  language: python
  files: (^|/)perf-changelog\.yaml$
  pass_filenames: false
  require_serial: true

- id: infx-changelog-check
  name: Check the perf changelog and the configs that changed
  entry: infx changelog check --format table
  language: python
  files: \.ya?ml$
  pass_filenames: false
  require_serial: true

- id: infx-lint
  name: Check the submission rules
  entry: infx lint --format table
  language: python
  pass_filenames: false
  require_serial: true
