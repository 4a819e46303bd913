"""What a batch comes to, in a few sentences."""

from collections.abc import Iterable

from factify.batch.results import Answer
from factify.errors import InputError
from factify.inputs.tables.rows import Row
from factify.labels import LABELS
from factify.metrics import score


def summary(answered: Iterable[tuple[Row, Answer]], model: str, total: int) -> str:
    """Counts, and scores where the table has true labels. `total` is the number of rows, answered or not."""
    rows = errors = unsure = searched = 0
    truths, probabilities, bad_label = [], [], ""
    for row, answer in answered:
        rows += 1
        errors += bool(answer.get("error"))
        unsure += answer.get("needs_review") == "True"
        searched += bool(answer.get("library_summary"))
        try:
            if answer.get("Category") and not row.is_pseudo and (truth := row.parsed_label()):
                truths.append(truth)
                probabilities.append([answer[label] for label in LABELS])
        except InputError as error:
            bad_label = bad_label or f"Rows with an unknown label are not scored; {error}"
    counted = f"Rows: {rows:,}" if rows == total else f"Checked {rows:,} of {total:,} rows"
    sentences = [f"{counted}, of which {unsure:,} unsure and {errors:,} with an error."]
    if truths:
        scores = score(truths, probabilities)
        sentences.append(
            f"Against {scores.rows:,} labels: accuracy {scores.accuracy:.3f}, weighted F1 {scores.weighted_f1:.3f}."
        )
    if searched:
        sentences.append(f"Checked against the library, for want of a document: {searched:,}.")
    return " ".join(filter(None, [*sentences, bad_label, model and f"Model: {model}."]))
