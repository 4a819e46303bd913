"""Answers the Check tab's requests for verdicts, explanations and reports."""

import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from factify.errors import InputError
from factify.explain.explanation import Explanation
from factify.inputs.images import image_bytes
from factify.inputs.pair import Pair, encodable
from factify.inputs.source import Source
from factify.report.checked import Checked, check_given, check_in_library
from factify.report.explanation_view import HeatChoice, explanation_view
from factify.report.publishing import Ruling, sources_file
from factify.report.saving import html_report, json_report
from factify.report.sources_view import finding_view, sources_view
from factify.review.importing import import_one
from factify.studio import Studio
from factify.ui.check_inputs import refuse_too_many
from factify.ui.hand_over import SOURCE_TEXTS
from factify.ui.handlers import may_review
from factify.ui.kept import Kept
from factify.ui.uploads import uploaded
from factify.ui.views import render
from factify.weighing import Finding

Reply = dict[str, Any]
DEMO_LIBRARY = "the demo library, whose sources are invented"
# Rough sizes in memory, on the high side.
CHECK_BYTES, WORD_BYTES, NUMBER_BYTES = 50_000, 400, 32


@dataclass(frozen=True)
class FormSource:
    document: str
    id: str = ""
    title: str = ""
    url: str = ""
    date: str = ""
    rating: str = ""
    picture: str = ""

    def read(self) -> Source:
        facts: dict[str, Any] = {name: encodable(getattr(self, name)) for name in SOURCE_TEXTS}
        return Source(**facts, document_image=_picture(self.picture, "document"))


class CheckAnswers:
    def __init__(
        self, studio: Studio, kept: Kept[Any], offer: Callable[[str, str], str], reviewer: Callable[[], str]
    ) -> None:
        """`reviewer` names the visitor, or raises if they may not review."""
        self.studio, self.kept, self.offer, self.reviewer = studio, kept, offer, reviewer
        self.actions = (self.check, self.open, self.explain, self.save, self.send, self.publish)

    def check(self, claim: str, picture: str, sources: list[FormSource]) -> Reply:
        refuse_too_many(sources)
        image = _picture(picture, "claim")
        if sources:
            checked = check_given(self.studio.checker, claim, image, [source.read() for source in sources])
        else:
            library = self.studio.shelf.for_search(may_review(self.reviewer))
            name = DEMO_LIBRARY if self.studio.shelf.is_demo(library) else "the library"
            checked = check_in_library(self.studio.checker, claim, image, library, name)
        token = secrets.token_urlsafe(24)
        self.kept.put(token, checked, _bytes_of(checked))
        return {"token": token} | self._shown(checked, 0 if checked.is_one_pair else None)

    def open(self, token: str, source: int | None) -> Reply:
        return self._shown(self._checked(token), source)

    def explain(self, token: str, source: int, heat: HeatChoice) -> Reply:
        checked = self._checked(token)
        pair = checked.pair(_finding(checked, source))
        explanation = self._explanation(token, source, heat, pair)
        view = explanation_view(explanation, pair, heat, pickers=True)
        return self._shown(checked, source, bool(explanation.changes)) | {"explanation": view}

    def save(self, token: str, kind: Literal["html", "json"], source: int | None, heat: HeatChoice) -> Reply:
        checked = self._checked(token)
        if source is None:
            return {"download": self.offer(f"factify-report.{kind}", sources_file(checked, kind))}
        finding = _finding(checked, source)
        explanation = self._explanation(token, source, heat, checked.pair(finding))
        write = html_report if kind == "html" else json_report
        return {"download": self.offer(f"factify-report.{kind}", write(checked, finding, explanation, heat))}

    def send(self, token: str, source: int) -> Reply:
        self.reviewer()
        checked = self._checked(token)
        finding = _finding(checked, source)
        pictures = (checked.claim_image, finding.source.document_image)
        images = [image_bytes(image, "picture") if isinstance(image, Path | bytes) else None for image in pictures]
        store = self.studio.store()
        added = import_one(store, checked.claim, finding.source.document, images, finding.verdict, checked.model)
        return {"message": "Sent to review." if added else "This pair is already in review."}

    def publish(self, token: str, kind: Literal["html", "jsonld"], ruling: Ruling) -> Reply:
        return {"download": self.offer(f"fact-check.{kind}", sources_file(self._checked(token), kind, ruling))}

    def _shown(self, checked: Checked, source: int | None, photo_changed: bool = False) -> Reply:
        if source is None:
            return {"source": None, "verdict": sources_view(checked, with_buttons=True)}
        back = "" if checked.is_one_pair else render("all_sources")
        card = finding_view(checked, _finding(checked, source), photo_changed)
        return {"source": source, "verdict": f"{back}{card}"}

    def _checked(self, token: str) -> Checked:
        if not (checked := self.kept.get(token)):
            raise InputError("That check is no longer kept; press Check again.")
        return checked

    def _explanation(self, token: str, source: int, heat: HeatChoice, pair: Pair) -> Explanation:
        key = (token, source, heat.layer, heat.head)
        if explanation := self.kept.get(key):
            return explanation
        checker = self.studio.checker()
        if checker.name != self._checked(token).model:
            raise InputError("The app's model has been switched since this check; press Check again.")
        layer, head = heat.layer or None, heat.head or None
        explanation = checker.explain(pair.claim, pair.document, *pair.images, layer=layer, head=head)
        claim, document = len(explanation.claim_words), len(explanation.document_words)
        self.kept.put(key, explanation, CHECK_BYTES + WORD_BYTES * (claim + document) + NUMBER_BYTES * claim * document)
        return explanation


def _picture(path: str, side: str) -> Path | None:
    return uploaded(path, f"{side} image") if path else None


def _finding(checked: Checked, source: int) -> Finding:
    if source not in range(len(checked.findings)):
        raise InputError("That source is not part of this check; press Check again.")
    return checked.findings[source]


def _bytes_of(checked: Checked) -> int:
    held = [checked.claim, *(value for source in checked.sources for value in vars(source).values())]
    return CHECK_BYTES * (1 + len(checked.sources)) + sum(map(sys.getsizeof, held))
