"""Brings rows into the store, with a model's label for those that have none."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from PIL import Image

from factify.checker import WINDOW, Checker
from factify.errors import InputError
from factify.inputs.images import image_bytes, image_suffix, read_image, to_jpeg
from factify.inputs.pair import Pair
from factify.inputs.tables.locate import SIDES, ImageLocator
from factify.inputs.tables.rows import Row
from factify.labels import LABELS, labels_meant
from factify.parallel import in_parallel
from factify.review.records import GAP, Record, digest
from factify.review.store import Item, Store, new_uid
from factify.verdict import Verdict

PREVIEW_SIDE = 560
PROBLEMS_SHOWN = 5
# Stands as the reviewer of a label that came in a table marked as a reviewer's.
IMPORTED = "(imported)"


@dataclass
class ImportReport:
    added: int = 0
    known: int = 0
    gaps: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return self.added + self.known + len(self.problems)

    def __str__(self) -> str:
        text = f"{self.added:,} added, {self.known:,} already there."
        if self.gaps:
            text += f" {self.gaps:,} pictures could not be had and show as gaps."
        if self.problems:
            text += f" {len(self.problems):,} rows were left out: {' '.join(self.problems[:PROBLEMS_SHOWN])}"
        return text


def import_rows(
    store: Store, rows: Iterable[Row], locator: ImageLocator, checker: Callable[[], Checker]
) -> Iterator[ImportReport]:
    """Yields the running totals. `checker` is called only if a row needs the model."""
    report = ImportReport()
    prepared = in_parallel(lambda row: (row, _content(store, row, locator)), rows)
    while window := list(islice(prepared, WINDOW)):
        new: dict[str, tuple[Row, dict[str, Any]]] = {}
        for row, content in window:
            if isinstance(content, str):
                report.problems.append(content)
            elif _identity(content) in new or _is_known(store, content):
                report.known += 1
            else:
                new[_identity(content)] = row, content
        unjudged = [item_id for item_id, (row, _) in new.items() if _given_confidence(row) is None]
        verdicts = dict(zip(unjudged, _judge(store, [new[one][1] for one in unjudged], checker), strict=True))
        model = checker().name if unjudged else ""
        store.append(
            record
            for one, (row, content) in new.items()
            for record in _records(one, row, content, verdicts.get(one), model)
        )
        report.added += len(new)
        report.gaps += sum(content[f"{side}_image"] == GAP for _, content in new.values() for side in SIDES)
        yield report


def import_one(
    store: Store, claim: str, document: str, images: Sequence[bytes | None], verdict: Verdict, model: str
) -> bool:
    """Adds a pair that was just checked. False if it was there already."""
    content = {"name": digest(claim, document)[:6], "claim": claim, "document": document}
    content |= {
        f"{side}_image": _keep(store, data, side) if data else "" for side, data in zip(SIDES, images, strict=True)
    }
    if _is_known(store, content):
        return False
    store.append(_records(_identity(content), Row(0, ""), content, verdict, model))
    return True


def relabel(store: Store, checker: Checker) -> Iterator[int]:
    """Gives each item that nobody has labelled the model's label. Yields how many are finished."""
    count = 0
    items = store.items("status IN ('open', 'flagged') AND label = ''")
    while window := list(islice(items, WINDOW)):
        stale = [item for item in window if item.prediction["model"] != checker.name]
        verdicts = _judge(store, [item.content for item in stale], lambda: checker)
        store.append(
            _prediction(item.id, verdict.label, verdict, checker.name)
            for item, verdict in zip(stale, verdicts, strict=True)
        )
        count += len(window)
        yield count


def pair_of(store: Store, content: dict[str, Any]) -> Pair:
    return Pair.read(content["claim"], content["document"], *image_paths(store, content))


def image_paths(store: Store, content: dict[str, Any]) -> list[Path | None]:
    return [None if (name := content[f"{side}_image"]) in ("", GAP) else store.folder / name for side in SIDES]


def preview(store: Store, item: Item, side: str) -> bytes:
    """A small copy, made on import or, after a restore, when it is first shown."""
    return _preview(store, item.content[f"{side}_image"], side).read_bytes()


def _preview(store: Store, name: str, side: str, image: Image.Image | None = None) -> Path:
    small = f"previews/{Path(name).stem}.jpg"
    if not (store.folder / small).exists():
        store.keep_file(small, to_jpeg(image or read_image(store.folder / name, f"{side} image"), PREVIEW_SIDE))
    return store.folder / small


def _keep(store: Store, data: bytes, side: str) -> str:
    image = read_image(data, f"{side} image")
    name = store.files.keep_picture(data, image_suffix(data, f"{side} image"))
    _preview(store, name, side, image)
    return name


def _content(store: Store, row: Row, locator: ImageLocator) -> dict[str, Any] | str:
    """The item's content, or the reason why the row cannot be one."""
    try:
        row.parsed_label()
    except InputError as error:
        return str(error)
    try:
        if row.problem:
            raise InputError(row.problem)
        Pair.read(row.claim, row.document)
    except InputError as error:
        return f"row {row.number}: {error}"
    content = {"name": row.id, "claim": row.claim, "document": row.document}
    for side in SIDES:
        try:
            path = locator.locate(row, side)
            name = _keep(store, image_bytes(path, f"{side} image"), side) if path else ""
        except InputError:
            name = GAP
        content[f"{side}_image"] = name
    return content


def _identity(content: dict[str, Any]) -> str:
    return digest(*(content[name] for name in ("claim", "document", "claim_image", "document_image")))


def _is_known(store: Store, content: dict[str, Any]) -> bool:
    """A link that was dead in one import and alive in another must not make two items."""
    same_texts = "uid IN (SELECT id FROM items WHERE texts = ?)"
    for record in store.records(same_texts, digest(content["claim"], content["document"])):
        images = [{record.body[f"{side}_image"], content[f"{side}_image"]} for side in SIDES]
        if all(len(names) == 1 or GAP in names for names in images):
            return True
    return False


def _given_confidence(row: Row) -> float | None:
    try:
        confidence = float(row.confidence.replace(",", "."))
    except ValueError:
        return None
    return confidence if 0 <= confidence <= 1 and row.is_pseudo and row.parsed_label() in LABELS else None


def _judge(store: Store, contents: list[dict[str, Any]], checker: Callable[[], Checker]) -> list[Verdict]:
    return checker().judge([pair_of(store, content) for content in contents]) if contents else []


def _records(item_id: str, row: Row, content: dict[str, Any], verdict: Verdict | None, model: str) -> Iterator[Record]:
    yield Record(item_id, "item", item_id, body=content)
    label = row.parsed_label()
    if verdict is None:
        body: dict[str, Any] = {"label": label, "confidence": _given_confidence(row), "model": "table", "evidence": []}
        yield Record(new_uid(), "prediction", item_id, body=body)
        return
    both_images = all(content[f"{side}_image"] not in ("", GAP) for side in SIDES)
    if label and label not in LABELS:
        label = max(labels_meant(label, both_images), key=verdict.probabilities.__getitem__)
    if label and row.label_origin.lower() == "reviewer":
        yield _prediction(item_id, verdict.label, verdict, model)
        yield Record(
            new_uid(),
            "decision",
            item_id,
            IMPORTED,
            {"action": "label", "label": label, "note": row.note, "order": "import"},
        )
    else:
        # A table's own label is the one under review, and the model's doubt of it places it in the queue.
        yield _prediction(item_id, label or verdict.label, verdict, "table" if label else model)


def _prediction(item_id: str, label: str, verdict: Verdict, model: str) -> Record:
    evidence = [[passage.start, passage.end] for passage in verdict.evidence]
    body = {"label": label, "confidence": verdict.probabilities[label], "model": model, "evidence": evidence}
    return Record(new_uid(), "prediction", item_id, body=body)
