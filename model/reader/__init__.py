"""The cross-encoder that reads an answer against one sentence of evidence."""
