"""The one error that commands report as a line instead of a traceback."""


class UserError(Exception):
    """A mistake in flags or files. The message names the place, cause and fix."""
