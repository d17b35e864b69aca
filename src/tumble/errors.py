"""The exceptions and the warning that Tumble raises."""


class TumbleError(Exception):
    """The base of Tumble's own exceptions."""


class RemovedError(TumbleError):
    """An object was used after it was removed from its world."""


class FormatError(TumbleError):
    """A file cannot be read. The message names the file and the place in it."""


class PhysicsWarning(UserWarning):
    """Advice about something that runs, but probably not as intended. Given once per cause."""
