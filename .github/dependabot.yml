version: 2
updates:
  - package-ecosystem: github-actions
    directories: [/, /.github/actions/*]
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      actions:
        patterns: ["*"]
    ignore:
      # Our own actions.
      - dependency-name: infx/*

  # One group, because requirements/actions.txt and report.txt must agree.
  - package-ecosystem: pip
    directories: [/, /requirements]
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    versioning-strategy: increase-if-necessary
    groups:
      packages:
        patterns: ["*"]
