"""The ways in which marks are compared. docs/architecture.md says how to add one."""
