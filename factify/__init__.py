"""Check a claim against a source that you trust."""

from factify.checker import Checker
from factify.errors import InputError, ModelError
from factify.inputs.documents.read import read_source
from factify.inputs.ocr import read_picture
from factify.inputs.source import Source
from factify.sources.library import Library
from factify.verdict import Disputed, Passage, Verdict
from factify.weighing import Weighing

__version__ = "0.2.0"
__all__ = [
    "Checker",
    "Disputed",
    "InputError",
    "Library",
    "ModelError",
    "Passage",
    "Source",
    "Verdict",
    "Weighing",
    "read_picture",
    "read_source",
]
