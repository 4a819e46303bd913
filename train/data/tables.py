"""Tables and Hub datasets as `datasets.Dataset`s of checked rows. Pictures stay on disk."""

import atexit
import functools
import logging
import random
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from typing import Any

import datasets
from tqdm import tqdm

from factify.errors import InputError
from factify.files import replacing
from factify.inputs.fetch import cached_path
from factify.inputs.images import read_image
from factify.inputs.pair import Pair
from factify.inputs.tables.locate import SIDES, ImageLocator, is_url
from factify.inputs.tables.rows import SUFFIXES, Row, read_rows, rows_of
from factify.inputs.tables.upload import table_in
from factify.labels import STANCES, stance_of
from factify.parallel import in_parallel

log = logging.getLogger("train")
EXAMPLES_SHOWN = 3


@dataclass(frozen=True)
class Example:
    """A row that can be trained on. An image is the path of a picture that decodes, or empty."""

    id: str
    claim: str
    document: str
    label: str = ""
    claim_image: str = ""
    document_image: str = ""
    pseudo: bool = False
    group: str = ""
    # What the table named, for each side whose picture could not be had.
    dead_cells: Sequence[str] = ("", "")
    # Where the target is a probability for each text finding, and not the label.
    shares: Sequence[float] = (0.0, 0.0, 0.0)

    def pair(self) -> Pair:
        return Pair.read(self.claim, self.document, self.claim_image, self.document_image)

    @property
    def both_images(self) -> bool:
        return bool(self.claim_image and self.document_image)

    @property
    def texts(self) -> tuple[str, str]:
        return " ".join(self.claim.split()), " ".join(self.document.split())


@dataclass(frozen=True)
class Table:
    name: str
    examples: list[Example]
    dead_images: int = 0

    def summary(self) -> dict[str, Any]:
        pseudo = sum(example.pseudo for example in self.examples)
        return {
            "table": self.name,
            "rows": len(self.examples),
            "pseudo_labelled": pseudo,
            "dead_images": self.dead_images,
        }


def load_table(name: str, most_rows: int = 0, seed: int = 0, labelled: bool = True, mix: str = "") -> Table:
    """A file, or a Hub dataset as `user/name[:split]`. With `labelled`, rows that have no label are left out."""
    title = name if _on_hub(name) else Path(name).name
    name = _unpacked(name)
    try:
        rows = [replace(row, label=row.parsed_label() or "") for row in _rows(name)]
    except InputError as error:
        raise InputError(f"{title}: {error}" if str(error).startswith("row") else str(error)) from None
    if broken := next((row for row in rows if row.problem), None):
        raise InputError(f"{title}: row {broken.number}: {broken.problem}")
    if labelled:
        rows = _usable(rows, title)
    rows = mixed_sample(rows, mix, seed) if mix else balanced_sample(rows, most_rows, seed)
    locator = ImageLocator(Path(name))
    examples, dead = [], []
    work = in_parallel(lambda row: _example(row, locator), rows)
    for example, problems in tqdm(work, f"Reading {title}", len(rows), unit="row", leave=False, delay=2):
        examples.append(example)
        dead += problems
    if dead:
        log.warning(
            "%s: %d pictures cannot be had, and are masked. %s", title, len(dead), " ".join(dead[:EXAMPLES_SHOWN])
        )
    return Table(title, examples, len(dead))


def refuse_shared_folders(names: Sequence[str]) -> None:
    """Ids restart in each split, so one `claim/<id>.jpg` folder cannot serve two tables."""
    owners: dict[Path, tuple[str, str]] = {}
    for name in (_unpacked(name) for name in names if not _on_hub(name)):
        locator = ImageLocator(Path(name))
        for row in read_rows(name):
            if is_url(row.claim_image) and (path := locator.kept_copy(row, "claim")):
                other, url = owners.setdefault(path, (name, row.claim_image))
                if other != name and url != row.claim_image:
                    raise InputError(
                        f'"{path}" could belong to "{other}" or to "{name}"; move each table\'s claim and document '
                        f'folders into a folder named after it, such as "{Path(name).stem}/claim".'
                    )


def balanced_sample(rows: list[Row], most: int, seed: int) -> list[Row]:
    if not most or len(rows) <= most:
        return rows
    by_label = defaultdict(list)
    for row in random.Random(seed).sample(rows, len(rows)):
        by_label[row.label].append(row)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_label.values())))
    return sorted(list(in_turn)[:most], key=lambda row: row.number)


def mixed_sample(rows: list[Row], mix: str, seed: int) -> list[Row]:
    """`mix` gives the rows of each text finding, as support/insufficient/refute. Too few are repeated."""
    refuted = {row.claim for row in rows if stance_of(row.label) == "refute"}
    # A refuted claim's other rows come first. Without them, the claim alone would predict the label.
    shuffled = sorted(random.Random(seed).sample(rows, len(rows)), key=lambda row: row.claim not in refuted)
    counts = zip(STANCES, map(int, mix.split("/")), strict=True)
    return [
        row
        for stance, count in counts
        for row in islice(cycle(one for one in shuffled if stance_of(one.label) == stance), count)
    ]


def distinct(examples: Sequence[Example]) -> list[Example]:
    return list({example.texts: example for example in examples}.values())


def prefer_true_labels(examples: Sequence[Example]) -> list[Example]:
    """Drops each pseudo-labelled row that people have labelled too."""
    true = {example.texts for example in examples if not example.pseudo}
    return [example for example in examples if not (example.pseudo and example.texts in true)]


def true_labels_only(table: Table) -> Table:
    examples = [example for example in table.examples if not example.pseudo]
    if not examples:
        raise InputError(
            f'"{table.name}" holds only pseudo labels, which cannot be scored; give rows with true labels.'
        )
    if left_out := len(table.examples) - len(examples):
        log.warning("%s: %d pseudo-labelled rows are not scored.", table.name, left_out)
    return replace(table, examples=examples)


def to_dataset(examples: Iterable[Example]) -> datasets.Dataset:
    return datasets.Dataset.from_list([asdict(example) for example in examples])


@functools.cache
def _unpacked(name: str) -> str:
    """The table inside a zip. Its pictures are needed to the end of the run, so they go when the process does."""
    if Path(name).suffix.lower() != ".zip":
        return name
    folder = tempfile.mkdtemp(prefix="factify-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(table_in(Path(name), Path(folder)))


def _on_hub(name: str) -> bool:
    like_an_id = re.fullmatch(r"[\w-][\w.-]*/[\w.-]+(:[\w\[\]:%+-]+)?", name)
    return bool(like_an_id) and not Path(name).exists() and Path(name).suffix.lower() not in (*SUFFIXES, ".zip")


def _rows(name: str) -> Iterator[Row]:
    if not _on_hub(name):
        return read_rows(name)
    repository, _, split = name.partition(":")
    try:
        dataset = datasets.load_dataset(repository, split=split or "train")
    except (OSError, ValueError) as error:
        raise InputError(f'"{name}" is neither a file nor a Hub dataset that can be read ({error}).') from None
    return rows_of(enumerate(hub_records(dataset), 1), name)


def hub_records(dataset: datasets.Dataset) -> Iterator[Mapping[str, Any]]:
    """Rows with class numbers turned to names, and embedded pictures to files."""
    features = dict(dataset.features)
    for column, feature in features.items():
        if isinstance(feature, datasets.Image):
            dataset = dataset.cast_column(column, datasets.Image(decode=False))
    for record in dataset:
        for column, value in record.items():
            if value is not None and isinstance(features[column], datasets.ClassLabel):
                record[column] = features[column].int2str(value) if value >= 0 else ""
            elif value is not None and isinstance(features[column], datasets.Image):
                record[column] = _keep(value["bytes"]) if value["bytes"] else value["path"]
        yield record


def _keep(data: bytes) -> Path:
    path = cached_path(data)
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(data)
    return path


def _usable(rows: list[Row], title: str) -> list[Row]:
    usable, reasons = [], []
    for row in rows:
        try:
            Pair.read(row.claim, row.document)
            if not row.label:
                raise InputError("It has no Category.")
            usable.append(row)
        except InputError as error:
            reasons.append(f"row {row.number}: {error}")
    if not usable:
        raise InputError(f"{title} has no row with a claim, a document and a Category; {reasons[0]}")
    if reasons:
        log.warning("%s: %d rows are left out. %s", title, len(reasons), " ".join(reasons[:EXAMPLES_SHOWN]))
    return usable


def _example(row: Row, locator: ImageLocator) -> tuple[Example, list[str]]:
    paths, dead, problems = dict.fromkeys(SIDES, ""), dict.fromkeys(SIDES, ""), []
    for side in SIDES:
        try:
            if path := locator.locate(row, side):
                read_image(path, f"{side} image")
                paths[side] = str(path)
        except InputError as error:
            dead[side] = getattr(row, f"{side}_image")
            problems.append(f"row {row.number}: {error}")
    images = paths["claim"], paths["document"]
    return Example(
        row.id, row.claim, row.document, row.label, *images, row.is_pseudo, row.group, [*dead.values()]
    ), problems
