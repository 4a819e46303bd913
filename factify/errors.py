"""Errors whose message is meant for the user as it stands."""


class FactifyError(Exception):
    """Every interface shows one of these as a sentence, with no traceback."""


class InputError(FactifyError, ValueError):
    """Something that the user gave cannot be used. The message names it and the fix."""


class ModelError(FactifyError, OSError):
    """A model cannot be downloaded, loaded or published."""
