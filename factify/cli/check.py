"""`factify check`."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factify.cli import parsing
from factify.errors import InputError
from factify.files import replacing

if TYPE_CHECKING:
    from factify.checker import Checker
    from factify.inputs.source import Source
    from factify.report.checked import Checked
    from factify.report.publishing import Ruling


def register(commands: Any) -> None:
    check = parsing.add(commands, "check", _check, "Check one claim against its sources or, with none, the library.")
    check.add_argument("--claim", default="", metavar="TEXT", help="left out, it is read from --claim-image")
    check.add_argument("--claim-image", metavar="FILE")
    several: dict[str, Any] = {"action": "extend", "default": []}
    check.add_argument(
        "--document", nargs=1, metavar="TEXT", help="a source's text or link; repeat for more", **several
    )
    check.add_argument("--document-file", nargs="+", metavar="FILE", help="PDF, web page, Word or text", **several)
    check.add_argument("--document-image", metavar="FILE", help="the picture of a single source")
    parsing.add_encoding_option(check)
    check.add_argument("--json", action="store_true", help="print the verdict as JSON")
    check.add_argument("--report", type=Path, metavar="FILE", help="also write a report, as .html or .json")
    parsing.add_model_option(check)
    publishing = check.add_argument_group("publishing", "A rating makes the report a fact-check, with ClaimReview.")
    publishing.add_argument("--rating", metavar="TEXT", help="your own; with it, --report also takes .jsonld")
    publishing.add_argument("--note", default="", metavar="TEXT")
    publishing.add_argument("--publisher", default="", metavar="NAME")
    publishing.add_argument("--url", default="", metavar="LINK", help="where it will appear")


def _check(arguments: Any) -> None:
    ruling = _ruling(arguments)
    endings = (".html", ".json", ".jsonld") if ruling else (".html", ".json")
    if arguments.report and arguments.report.suffix.lower() not in endings:
        raise InputError(f'The report "{arguments.report}" has an unknown ending; use {" or ".join(endings)}.')
    load = functools.cache(lambda: parsing.load_chosen_checker(arguments.model))
    checked = _checked(arguments, load)
    answer = checked.findings[0].verdict if checked.is_one_pair else checked
    print(json.dumps(answer.to_dict()) if arguments.json else answer)
    if arguments.report:
        text = _report(checked, arguments.report.suffix.lower()[1:], ruling, load)
        with replacing(arguments.report) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")


def _ruling(arguments: Any) -> Ruling | None:
    from factify.report.publishing import Ruling

    if arguments.rating is None and not (arguments.note or arguments.publisher or arguments.url):
        return None
    if arguments.rating is None or not arguments.report:
        raise InputError("Publishing takes both --rating and --report; add the one that is missing.")
    ruling = Ruling(arguments.rating, arguments.note, arguments.publisher, arguments.url)
    ruling.validate()
    return ruling


def _checked(arguments: Any, load: Callable[[], Checker]) -> Checked:
    from factify.inputs.ocr import claim_or_its_picture_text
    from factify.report.checked import check_given

    if not (sources := _sources(arguments)):
        return _checked_in_library(arguments.claim, arguments.claim_image, load)
    claim = claim_or_its_picture_text(arguments.claim, arguments.claim_image)
    return check_given(load, claim, arguments.claim_image, sources)


def _checked_in_library(claim: str, picture: str | None, load: Callable[[], Checker]) -> Checked:
    from factify.inputs.ocr import claim_or_its_picture_text
    from factify.report.checked import check_in_library
    from factify.sources.library import Library

    if (library := Library.if_any()) is None:
        raise InputError(
            "No source is given and the library is empty; give --document or --document-file, "
            "or run `factify sources add`."
        )
    # A picture that has no words is still looked for.
    with contextlib.suppress(InputError):
        claim = claim_or_its_picture_text(claim, picture)
    with library:
        return check_in_library(load, claim, picture, library, "the library")


def _sources(arguments: Any) -> list[Source]:
    from factify.inputs.fetch import is_link
    from factify.inputs.source import Source
    from factify.sources.reading import source_from_file, source_from_link

    if arguments.document_image and len(arguments.document + arguments.document_file) != 1:
        raise InputError("--document-image is the picture of one source; give exactly one, or leave it out.")
    sources = []
    for number, text in enumerate(arguments.document, 1):
        sources.append(source_from_link(text) if is_link(text) else Source(str(number), text))
    for name in arguments.document_file:
        sources.append(source_from_link(name) if is_link(name) else source_from_file(name, arguments.encoding))
    return [replace(source, document_image=arguments.document_image or source.document_image) for source in sources]


def _report(checked: Checked, kind: str, ruling: Ruling | None, load: Callable[[], Checker]) -> str:
    from factify.report.publishing import sources_file
    from factify.report.saving import html_report, json_report

    if ruling or not checked.is_one_pair:
        return sources_file(checked, kind, ruling)
    [finding] = checked.findings
    pair = checked.pair(finding)
    explanation = load().explain(pair.claim, pair.document, *pair.images)
    return (html_report if kind == "html" else json_report)(checked, finding, explanation)
