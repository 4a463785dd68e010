"""Failures that a user can cause and fix. Each message names the file, the cause and what to do."""


class PasserbyError(Exception):
    """Base of every failure that is the caller's to fix, as opposed to a fault in passerby."""


class InputError(PasserbyError, ValueError):
    """An image, video, label file or model cannot be used. The command line exits with 1."""


class UsageError(PasserbyError, ValueError):
    """The call itself is wrong: an option, a recipe, an output path. The command line exits with 2."""


class OutputError(PasserbyError):
    """A drawing or a result could not be saved."""
