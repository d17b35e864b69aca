"""The exceptions and the warning that Tumble raises."""


class TumbleError(Exception):
    """The base of Tumble's own exceptions."""


class RemovedError(TumbleError):
    """An object was used after it was removed from its world."""


class FormatError(TumbleError):
    """A file cannot be read. The message names the file and the place in it."""

    def __init__(self, message: str = "") -> None:
        if len(message) > 1500:  # It quotes a value, which can be as long as the file.
            message = f"{message[:1000]} … {message[-400:]}"
        super().__init__(message)


class PhysicsWarning(UserWarning):
    """Advice about something that runs, but probably not as intended. Given once per cause."""
