"""One check as a single file, to keep or to send to an editor."""

import json
from datetime import UTC, datetime

from markupsafe import Markup

from factify import __version__
from factify.explain.explanation import Explanation
from factify.inputs.images import to_jpeg
from factify.inputs.pair import Pair
from factify.report.explanation_view import explanation_view
from factify.report.rendering import data_uri, render, static
from factify.report.verdict_view import verdict_view
from factify.verdict import CAVEAT

PICTURE_SIDE = 1000


def html_report(explanation: Explanation, pair: Pair, model: str) -> str:
    return render(
        "report",
        **_facts(pair, model),
        verdict=Markup(verdict_view(explanation.verdict, pair.document, context=200)),
        explanation=Markup(explanation_view(explanation, pair)),
        css=Markup(static("base.css", "verdict.css", "explanation.css", "report.css")),
        script=Markup(static("explanation.js")),
    )


def json_report(explanation: Explanation, pair: Pair, model: str) -> str:
    return json.dumps(_facts(pair, model) | {"caveat": CAVEAT} | explanation.to_dict(), ensure_ascii=False)


def _facts(pair: Pair, model: str) -> dict[str, object]:
    claim_image, document_image = (image and data_uri(to_jpeg(image, PICTURE_SIDE)) for image in pair.images)
    return {
        "model": model,
        "version": __version__,
        "checked_at": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "claim": pair.claim,
        "document": pair.document,
        "claim_image": claim_image,
        "document_image": document_image,
    }
