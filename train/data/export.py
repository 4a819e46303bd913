"""Rows as the cells of a table that `fit` and `factify review import` read."""

import os
from pathlib import Path

from train.data.example import Example


def export_cells(example: Example, origin: str, folder: Path) -> dict[str, object]:
    """`origin` says who gave the label. Pictures are named from `folder`, where the table will lie."""
    paths = (example.claim_image, example.document_image)
    claim_image, document_image = (
        os.path.relpath(path, folder.resolve()) if path else named
        for path, named in zip(paths, example.dead_cells, strict=True)
    )
    return {
        "Id": example.id,
        "claim": example.claim,
        "claim_image": claim_image,
        "document": example.document,
        "document_image": document_image,
        "Category": example.label,
        "label_origin": origin,
    }
