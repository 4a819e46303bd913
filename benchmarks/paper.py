"""The paper's model, trained as far as two cores allow."""

import tempfile

from benchmarks.common import arguments, record
from train.api import fit

if __name__ == "__main__":
    given = arguments(__doc__, train_rows=400, val_rows=150, epochs=4)
    tables = given.data / "five_classes"
    budget = {"rows_per_table": given.train_rows, "val_rows_per_table": given.val_rows, "epochs": given.epochs}
    with tempfile.TemporaryDirectory() as folder:
        fitted = fit(tables / "train.csv", folder, tables / "val.csv", recipe="paper-conv1d", tune="frozen", **budget)
    sizes = {name: getattr(given, name) for name in ("train_rows", "val_rows", "epochs")}
    record("paper", sizes | {"f1": fitted.results["scores"]["weighted_f1"]})
