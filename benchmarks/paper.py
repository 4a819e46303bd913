"""The paper's model, trained as far as two cores allow."""

import json
import tempfile
from pathlib import Path

from benchmarks.common import arguments, record
from factify.hub.download import RESULTS_FILE
from train.data.tables import load_table
from train.fit import fit
from train.recipe import load_recipe

if __name__ == "__main__":
    given = arguments(__doc__, train_rows=400, val_rows=150, epochs=4)
    train = load_table(str(given.data / "five_classes" / "train.csv"), given.train_rows)
    val = load_table(str(given.data / "five_classes" / "val.csv"), given.val_rows)
    with tempfile.TemporaryDirectory() as folder:
        fit(load_recipe("paper-conv1d", tune="frozen", epochs=given.epochs), [train], [val], Path(folder))
        f1 = json.loads(Path(folder, RESULTS_FILE).read_text(encoding="utf-8"))["scores"]["weighted_f1"]
    sizes = {name: getattr(given, name) for name in ("train_rows", "val_rows", "epochs")}
    record("paper", sizes | {"f1": f1})
