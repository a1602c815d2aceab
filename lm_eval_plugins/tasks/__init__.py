"""The tasks' YAML files."""
