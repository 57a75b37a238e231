"""The one error that is shown to users without a traceback."""


class InputError(ValueError):
    """A file, message or parameter cannot be used. The text names the cause."""
