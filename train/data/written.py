"""The contrast cases that come with the project. All are invented, model-written and model-labelled."""

import json
from pathlib import Path

from train.data.example import Example, Table

CASES = Path(__file__).parent / "cases"
# In place of a table's path, these name them.
WRITTEN = {
    "written": ("model-written cases", CASES),
    "written-short": ("model-written short cases", CASES / "short"),
}


def written_cases(name: str = "written") -> Table:
    (title, folder), examples = WRITTEN[name], []
    for path in sorted(folder.glob("*.jsonl")):
        with path.open(encoding="utf-8") as file:
            for source in map(json.loads, file):
                examples += [
                    Example(
                        f"{source['id']}-{number}",
                        case["claim"],
                        source["document"],
                        case["label"],
                        group=source["id"],
                        evidence=tuple(case["evidence"]),
                        key_words=tuple(case["key_words"]),
                        at_fault=tuple(case["at_fault"]),
                        cells={"kind": case["kind"]},
                    )
                    for number, case in enumerate(source["cases"], 1)
                ]
    return Table(title, examples)
