"""Catalogue documents in, the best sentences for a question out."""
