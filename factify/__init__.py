"""Check a claim against a source that you trust."""

from factify.checker import Checker
from factify.errors import InputError, ModelError
from factify.verdict import Passage, Verdict

__version__ = "0.1.0"
__all__ = ["Checker", "InputError", "ModelError", "Passage", "Verdict"]
