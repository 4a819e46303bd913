"""Whether a fit on a few narrow rows costs the default model its caution or its general skill."""

import tempfile

from benchmarks.common import arguments, record
from benchmarks.verdicts import checker, judged
from factify import Checker
from factify.labels import stance_of
from train.api import fit


def mistakes(model, rows, verdicts):
    wrong = [one for row, one in zip(rows, verdicts, strict=True) if stance_of(one.label) != row["label"]]
    unflagged = sum(not one.needs_review for one in wrong)
    return {"errors": len(wrong), "unflagged_errors": unflagged, "review_below": model.engine.config.review_below}


if __name__ == "__main__":
    given = arguments(__doc__, train_rows=60, val_rows=50, desk_rows=150)
    tables = given.data / "five_classes"
    rows, before = (every[: given.desk_rows] for every in judged("default", given.data, "desk"))
    sizes = {"rows_per_table": given.train_rows, "val_rows_per_table": given.val_rows}
    with tempfile.TemporaryDirectory() as folder:
        fitted = fit(tables / "train.csv", folder, tables / "val.csv", **sizes)
        print(fitted)
        tuned = Checker.from_pretrained(fitted.folder)
        after = mistakes(tuned, rows, list(tuned.check_many(rows)))
    record("small_fit", {"before": mistakes(checker("default"), rows, before), "after": after})
