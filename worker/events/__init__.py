"""The records on the topics and in files."""
