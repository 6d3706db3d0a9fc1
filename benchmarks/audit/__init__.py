"""The audit of other software, which docs/audit.md reports."""
