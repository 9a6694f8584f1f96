"""The exceptions of the package."""


class Error(Exception):
    """A case, a call or a file is not as klab needs it."""

    __module__ = "klab"


class WrongResult(Error, AssertionError):
    """A function ran, and failed a check."""

    __module__ = "klab"


class Skip(Exception):
    """A case or a variant raises this, with its reason, to decline a problem or a setting of its knobs."""

    __module__ = "klab"
