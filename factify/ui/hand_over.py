"""Fills the Check tab's form: with an example, or with a row or a source from another tab."""

import json
from pathlib import Path
from typing import Any

from factify.inputs.images import read_image, to_jpeg
from factify.inputs.source import Source
from factify.report.rendering import data_uri
from factify.ui.uploads import as_upload

PREVIEW_SIDE = 640
SOURCE_TEXTS = ("id", "document", "title", "url", "date", "rating")


def for_check(
    claim: str, document: str, claim_image: bytes | None, document_image: bytes | None, name: str = ""
) -> str:
    """What a tab's script gives to `factify.openInCheck`."""
    return json.dumps(form_values(claim, claim_image, Source(name, document, name, document_image=document_image)))


def form_values(claim: str, claim_image: bytes | None, source: Source) -> dict[str, Any]:
    return {"claim": claim, "picture": _stored(claim_image, "claim image"), "source": form_source(source)}


def form_source(source: Source) -> dict[str, Any]:
    picture = source.document_image if isinstance(source.document_image, bytes) else None
    facts = {name: getattr(source, name) for name in SOURCE_TEXTS}
    return facts | {"picture": _stored(picture, "document image")}


def form_picture(path: Path, field: str) -> dict[str, str]:
    """With a preview from the server, since browsers cannot show HEIC or TIFF."""
    return {"path": str(path), "preview": data_uri(to_jpeg(read_image(path, field), PREVIEW_SIDE))}


def _stored(picture: bytes | None, field: str) -> dict[str, str] | None:
    return form_picture(as_upload(picture, "picture"), field) if picture else None
