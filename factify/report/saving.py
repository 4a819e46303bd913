"""One check as a single file, to keep or to send to an editor."""

import json
from typing import Any

from markupsafe import Markup
from PIL import Image

from factify import __version__
from factify.explain.explanation import Explanation
from factify.inputs.images import to_jpeg
from factify.inputs.pair import Pair
from factify.report.checked import Checked
from factify.report.explanation_view import EFFECT, HeatChoice, explanation_view
from factify.report.rendering import data_uri, render, static
from factify.report.sources_view import finding_view
from factify.verdict import CAVEAT
from factify.weighing import Finding

PICTURE_SIDE = 1000


def html_report(checked: Checked, finding: Finding, explanation: Explanation, heat: HeatChoice = EFFECT) -> str:
    pair = checked.pair(finding)
    return saved_page(
        "report",
        **_facts(checked, finding, pair),
        cited=finding.source,
        verdict=finding_view(checked, finding, bool(explanation.changes)),
        explanation=explanation_view(explanation, pair, heat),
    )


def json_report(checked: Checked, finding: Finding, explanation: Explanation, heat: HeatChoice = EFFECT) -> str:
    shown = {"caveat": CAVEAT, "layer": heat.layer or None, "head": heat.head or None}
    facts = _facts(checked, finding, checked.pair(finding)) | shown
    return json.dumps(facts | explanation.to_dict() | {"verdict": finding.verdict.to_dict()}, ensure_ascii=False)


def saved_page(template: str, **values: Any) -> str:
    """A page that needs no other file."""
    styles = static("base.css", "verdict.css", "explanation.css", "report.css")
    return render(template, css=Markup(styles), script=Markup(static("explanation.js")), **values)


def embedded_picture(image: Image.Image | None) -> str | None:
    return data_uri(to_jpeg(image, PICTURE_SIDE)) if image else None


def stamp(checked: Checked) -> dict[str, str]:
    return {"model": checked.model, "version": __version__, "checked_at": checked.at.strftime("%Y-%m-%d %H:%M UTC")}


def _facts(checked: Checked, finding: Finding, pair: Pair) -> dict[str, Any]:
    source = finding.source
    return stamp(checked) | {
        "claim": pair.claim,
        "document": pair.document,
        "source": {"id": source.id, "title": source.title, "url": source.url, "date": source.date},
        "claim_image": embedded_picture(pair.claim_image),
        "document_image": embedded_picture(pair.document_image),
    }
