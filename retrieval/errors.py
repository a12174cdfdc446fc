class RetrievalError(Exception):
    """The message names the cause and is fit to show without a traceback."""
