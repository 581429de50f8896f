"""The error that users see."""


class UserError(ValueError):
    """Bad input or set-up. The command line prints the message alone, so it must name the cause."""
