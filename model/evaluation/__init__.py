"""Measures of a checkpoint on labelled answers, and the report that shows them."""
