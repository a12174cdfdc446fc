"""The `amif` command."""
