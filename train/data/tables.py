"""Tables and Hub datasets as checked rows. Pictures stay on disk."""

import atexit
import functools
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from factify.errors import InputError
from factify.files import replacing
from factify.inputs.fetch import cached_path
from factify.inputs.images import read_image
from factify.inputs.pair import Pair
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.locate import SIDES, ImageLocator, is_url
from factify.inputs.tables.records import cell_text
from factify.inputs.tables.rows import SUFFIXES, USUAL, Row, read_records, read_rows
from factify.inputs.tables.texts import with_texts
from factify.inputs.tables.upload import table_in
from factify.parallel import in_parallel
from train.data.example import Example, Table
from train.data.sampling import balanced_sample
from train.data.written import WRITTEN, written_cases

log = logging.getLogger("train")
EXAMPLES_SHOWN = 3
LONGEST_CELL = 200


def load_table(source: Any, most_rows: int = 0, seed: int = 0, labelled: bool = True, layout: Layout = USUAL) -> Table:
    """A file, a Hub dataset as `user/name[:split]`, a DataFrame or a Dataset. `labelled` drops rows with no label."""
    if isinstance(source, str) and source in WRITTEN:
        return written_cases(source)
    title, locator, read = _opened(source, layout)
    try:
        rows = [replace(with_texts(row, locator), label=row.parsed_label() or "") for row in read]
    except InputError as error:
        raise InputError(f"{title}: {error}" if str(error).startswith("row") else str(error)) from None
    if labelled:
        rows = _usable(rows, title)
    rows = balanced_sample(rows, most_rows, seed)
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


def _opened(source: Any, layout: Layout) -> tuple[str, ImageLocator, Iterator[Row]]:
    """A table's title, where its pictures are, and its rows. Paths in memory start from the working folder."""
    if isinstance(source, str | Path) and not _on_hub(str(source)):
        path = Path(_unpacked(str(source)))
        return Path(source).name, ImageLocator(path), read_rows(path, layout)
    title = source if isinstance(source, str) else f"a {type(source).__name__}"
    if isinstance(source, str):
        source = _hub_dataset(source)
    records = hub_records(source) if hasattr(source, "features") else source
    return title, ImageLocator(Path.cwd() / "table"), read_records(records, title, layout)


def refuse_shared_folders(sources: Sequence[Any], layout: Layout = USUAL) -> None:
    """Ids restart in each split, so one `claim/<id>.jpg` folder cannot serve two tables."""
    owners: dict[Path, tuple[str, str]] = {}
    names = (str(source) for source in sources if isinstance(source, str | Path) and source not in WRITTEN)
    for name in (_unpacked(name) for name in names if not _on_hub(name)):
        locator = ImageLocator(Path(name))
        for row in read_rows(name, layout, say=lambda _: None):
            if is_url(row.claim_image) and (path := locator.kept_copy(row, "claim")):
                other, url = owners.setdefault(path, (name, row.claim_image))
                if other != name and url != row.claim_image:
                    raise InputError(
                        f'"{path}" could belong to "{other}" or to "{name}"; move each table\'s claim and document '
                        f'folders into a folder named after it, such as "{Path(name).stem}/claim".'
                    )


def true_labels_only(table: Table) -> Table:
    examples = [example for example in table.examples if not example.pseudo]
    if not examples:
        raise InputError(
            f'"{table.name}" holds only pseudo labels, which cannot be scored; give rows with true labels.'
        )
    if left_out := len(table.examples) - len(examples):
        log.warning("%s: %d pseudo-labelled rows are not scored.", table.name, left_out)
    return replace(table, examples=examples)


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


def _hub_dataset(name: str) -> Any:
    import datasets

    repository, _, split = name.partition(":")
    try:
        return datasets.load_dataset(repository, split=split or "train")
    except (OSError, ValueError) as error:
        raise InputError(f'"{name}" is neither a file nor a Hub dataset that can be read ({error}).') from None


def hub_records(dataset: Any) -> Iterator[Mapping[str, Any]]:
    """A Dataset's rows, with class numbers turned to names and embedded pictures to files."""
    import datasets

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
            if row.problem:
                raise InputError(row.problem)
            Pair.read(row.claim, row.document)
            if not row.label:
                raise InputError("It has no Category.")
            usable.append(row)
        except InputError as error:
            reasons.append(f"{row.place}: {error}")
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
            problems.append(f"{row.place}: {error}")
    if row.problem:
        log.warning("%s cannot be judged. %s", row.place.capitalize(), row.problem)
    short_cells = {name: text for name, cell in row.cells.items() if len(text := cell_text(cell)) <= LONGEST_CELL}
    example = Example(
        row.id,
        row.claim,
        "" if row.problem else row.document,
        row.label,
        paths["claim"],
        paths["document"],
        row.is_pseudo,
        row.group,
        (dead["claim"], dead["document"]),
        evidence=tuple(row.evidence.splitlines()),
        at_fault=tuple(row.at_fault.splitlines()),
        cells=short_cells,
    )
    return example, problems
