"""Mistakes in settings, input or set-up that the user can mend."""


class UserError(Exception):
    """The message names the cause and is fit to show without a traceback."""
