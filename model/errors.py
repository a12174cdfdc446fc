"""Faults of the model's files or training data that the user can mend."""


class ModelError(Exception):
    """The message names the cause and is fit to show without a traceback."""
