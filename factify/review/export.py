"""Writes the store as a table that `train fit` reads as it is."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from factify.inputs.tables.locate import SIDES
from factify.inputs.tables.spreadsheet import EXPORT_COLUMNS, write_table
from factify.review.importing import image_paths
from factify.review.store import Item, Store

IMAGE_COLUMNS = [f"{side}_image" for side in SIDES]


def cells_of(item: Item) -> dict[str, Any]:
    """An unsettled disagreement has no label, which keeps it out of training."""
    now = item.standing
    origin = "conflict" if now.status == "conflict" else "reviewer" if now.label else "model"
    return {
        "Id": item.content["name"],
        **{name: item.content[name] for name in ("claim", "document", *IMAGE_COLUMNS)},
        "Category": item.prediction["label"] if origin == "model" else now.label,
        "label_origin": origin,
        "confidence": round(item.prediction["confidence"], 4) if origin == "model" else "",
        "note": now.note,
    }


def export_table(store: Store, out: Path, items: Iterable[Item] | None = None) -> int:
    """Writes `out`, and the pictures in a folder beside it. Returns the number of rows."""
    pictures = out.with_name(f"{out.stem}_images")

    def rows() -> Iterator[dict[str, Any]]:
        for item in store.items() if items is None else items:
            cells = cells_of(item)
            for column, path in zip(IMAGE_COLUMNS, image_paths(store, item.content), strict=True):
                if path:
                    pictures.mkdir(exist_ok=True)
                    shutil.copyfile(path, pictures / path.name)
                    cells[column] = f"{pictures.name}/{path.name}"
            yield cells

    return write_table(out, EXPORT_COLUMNS, rows())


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
        {one: datasets.Image() if one in IMAGE_COLUMNS else datasets.Value("string") for one in EXPORT_COLUMNS}
    )

    def rows() -> Iterator[dict[str, Any]]:
        for item in store.items():
            paths = zip(IMAGE_COLUMNS, image_paths(store, item.content), strict=True)
            pictures = {column: path and {"bytes": path.read_bytes(), "path": path.name} for column, path in paths}
            yield {column: str(value) for column, value in cells_of(item).items()} | pictures

    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "data").mkdir()
        with datasets.arrow_writer.ParquetWriter(
            features=features, path=f"{folder}/data/train.parquet", writer_batch_size=100
        ) as writer:
            for row in rows():
                writer.write(row)
            writer.finalize()
        upload(name, "dataset", Path(folder), "Upload reviewed labels")
    return name
