"""Training from Python. A table is a path, a Hub dataset's name, a DataFrame or a Dataset."""

from factify.inputs.tables.layout import Layout
from train.fit import fit
from train.pseudo_label import pseudo_label
from train.push import push
from train.scoring.evaluate import evaluate

__all__ = ["Layout", "evaluate", "fit", "pseudo_label", "push"]
