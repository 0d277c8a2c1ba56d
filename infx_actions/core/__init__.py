"""What every capability shares: files, YAML, schemas, findings, settings and revisions."""
