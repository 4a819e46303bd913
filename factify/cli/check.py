"""`factify check`."""

import json
from pathlib import Path
from typing import Any

from factify.cli import parsing
from factify.errors import InputError


def register(commands: Any) -> None:
    check = parsing.add(commands, "check", _check, "Check one claim.")
    check.add_argument("--claim", default="", metavar="TEXT", help="left out, it is read from --claim-image")
    source = check.add_mutually_exclusive_group(required=True)
    source.add_argument("--document", metavar="TEXT")
    source.add_argument("--document-file", type=Path, metavar="FILE", help="a PDF, web page, Word or text file")
    check.add_argument("--claim-image", metavar="FILE")
    check.add_argument("--document-image", metavar="FILE")
    check.add_argument("--json", action="store_true", help="print the verdict as JSON")
    check.add_argument("--report", type=Path, metavar="FILE", help="also write a report, as .html or .json")
    parsing.add_model_option(check)


def _check(arguments: Any) -> None:
    from factify.inputs.documents.read import read_source
    from factify.inputs.ocr import claim_or_its_picture_text
    from factify.inputs.pair import Pair

    if arguments.report and arguments.report.suffix.lower() not in (".html", ".json"):
        raise InputError(f'The report "{arguments.report}" has an unknown ending; use .html or .json.')
    claim = claim_or_its_picture_text(arguments.claim, arguments.claim_image)
    document = read_source(arguments.document_file) if arguments.document_file else arguments.document
    pair = Pair.read(claim, document, arguments.claim_image, arguments.document_image)
    checker = parsing.load_checker(arguments.model)
    [verdict] = checker.judge([pair])
    print(json.dumps(verdict.to_dict()) if arguments.json else verdict)
    if arguments.report:
        from factify.report.saving import html_report, json_report

        write = json_report if arguments.report.suffix.lower() == ".json" else html_report
        explanation = checker.explain(pair.claim, pair.document, *pair.images)
        arguments.report.write_text(write(explanation, pair, checker.name), encoding="utf-8")
