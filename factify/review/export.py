"""Writes the store as a table that `factify-train fit` reads as it is, and that imports again with nothing lost."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from factify.files import replacing
from factify.inputs.tables.spreadsheet import EXPORT_COLUMNS, write_table
from factify.review.item import Item
from factify.review.opinions import decisions_cell
from factify.review.pictures import picture_bytes
from factify.review.records import GAP, MODEL, SIDES
from factify.review.store import Store

IMAGE_COLUMNS = [f"{side}_image" for side in SIDES]
# A dataset is for training, so the reviewers' names stay out of it.
DATASET_COLUMNS = (*EXPORT_COLUMNS, "review_status")
COLUMNS = (*DATASET_COLUMNS, "review_decisions")


def cells_of(item: Item) -> dict[str, Any]:
    """A disagreement and a withheld pseudo label have no Category, which keeps them out of training."""
    now, proposal = item.standing, item.proposal
    if now.status == "conflict":
        label, origin = "", "conflict"
    elif now.label:
        label, origin = now.label, "reviewer"
    else:
        label, origin = "" if proposal.withheld else proposal.label, proposal.origin
    return {
        "Id": item.content["name"],
        **{name: item.content[name] for name in ("claim", "document", *IMAGE_COLUMNS)},
        "Category": label,
        "label_origin": origin,
        "confidence": round(proposal.confidence, 4) if label and origin == MODEL else "",
        "note": now.note,
        "review_status": now.status,
        "review_decisions": decisions_cell(item),
    }


def export_table(store: Store, out: Path, items: Iterable[Item] | None = None) -> int:
    """Writes `out`, and the pictures in a folder beside it. Returns the number of rows."""
    pictures = out.with_name(f"{out.stem}_images")

    def copied(name: str) -> str:
        if not (data := picture_bytes(store, name)):
            return GAP if name else ""
        path = pictures / PurePosixPath(name).name
        with replacing(path) as draft:
            draft.write_bytes(data)
        return f"{pictures.name}/{path.name}"

    def rows() -> Iterator[dict[str, Any]]:
        for item in store.items() if items is None else items:
            yield cells_of(item) | {column: copied(item.content[column]) for column in IMAGE_COLUMNS}

    return write_table(out, COLUMNS, rows())


def export_zip(store: Store, folder: Path) -> Path:
    export_table(store, folder / "export" / "labels.csv")
    archive = Path(shutil.make_archive(str(folder / "factify-labels"), "zip", folder / "export"))
    shutil.rmtree(folder / "export")
    return archive


def push_dataset(store: Store, repository: str) -> str:
    """Publishes every item, pictures included, as a private Hub dataset."""
    import datasets

    from factify.hub.publish import prepare_repository, upload

    name = prepare_repository(repository, "dataset")
    features = datasets.Features(
        {one: datasets.Image() if one in IMAGE_COLUMNS else datasets.Value("string") for one in DATASET_COLUMNS}
    )

    def embedded(picture: str) -> dict[str, Any] | None:
        data = picture_bytes(store, picture)
        return {"bytes": data, "path": PurePosixPath(picture).name} if data else None

    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "data").mkdir()
        with datasets.arrow_writer.ParquetWriter(
            features=features, path=f"{folder}/data/train.parquet", writer_batch_size=100
        ) as writer:
            for item in store.items():
                cells = cells_of(item)
                texts = {column: str(cells[column]) for column in DATASET_COLUMNS}
                writer.write(texts | {column: embedded(cells[column]) for column in IMAGE_COLUMNS})
            writer.finalize()
        upload(name, "dataset", Path(folder), "Upload reviewed labels")
    return name
