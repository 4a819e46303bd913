"""Text and Markdown files."""

import re
from dataclasses import replace
from pathlib import Path

from factify.inputs.documents.document import Document
from factify.inputs.documents.lines import finished, raised
from factify.inputs.encoding import encoding_of, undecodable

_UNSHOWN = re.compile(r"~~[^~\n]{1,2000}+~~ ?|<!--[^<]{0,2000}?-->|<(s|del)>[^<]{0,2000}+</\1> ?")
_SUPERSCRIPT = re.compile(r"<sup>([^<\n]{1,50})</sup>")


def read_text(path: Path, encoding: str | None = None) -> Document:
    codec, note = encoding_of(path, encoding)
    try:
        text = path.read_text(codec).removeprefix("\ufeff")
    except UnicodeError:
        raise undecodable(path, codec) from None
    if "\0" in text:
        raise undecodable(path, codec)
    return Document(text, notes=(note,) if note else ())


def read_markdown(path: Path, encoding: str | None = None) -> Document:
    """As it is typed, but for what is struck out, raised or laid out as a table."""
    document = read_text(path, encoding)
    lines = []
    for line in _UNSHOWN.sub("", document.text).split("\n"):
        if "<sup>" in line:
            line = finished(_SUPERSCRIPT.sub(lambda mark: raised(mark[1]), line))
        if "|" in line and not line.strip("-:| "):
            continue
        if line.startswith("|"):
            line = " | ".join(cell.strip() for cell in line.strip()[1:].removesuffix("|").split("|")).strip()
        lines.append(line)
    return replace(document, text="\n".join(lines))
