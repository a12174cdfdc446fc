"""Tells what is checkable: the kind of a question, the kind of an answer, and its thread's view."""
