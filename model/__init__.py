"""Text and metadata in, probabilities and explanations out."""
