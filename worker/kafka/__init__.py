"""Topics, and the tools that read and write them with kafka-python."""
