"""Failures that the user can fix. The commands print them as one line, without a traceback."""


class HovwError(Exception):
    """Bad data or a failed operation. The message names the cause and, where it can, the fix."""


class BadImageError(HovwError):
    """One picture cannot be used; the others in the run still can."""


class BlankImageError(BadImageError):
    """The picture was read, and there is no mark in it."""


class BadRecordError(HovwError):
    """A JSON Lines record is malformed, or comes from the wrong stage or model."""


class OptionError(HovwError):
    """The request itself is wrong, whatever the data."""
