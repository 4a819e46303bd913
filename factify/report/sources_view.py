"""What several sources say of a claim, as HTML."""

from markupsafe import Markup

from factify.inputs.images import read_image, to_jpeg
from factify.inputs.pair import Pair
from factify.inputs.source import Source
from factify.report.checked import Checked
from factify.report.rendering import data_uri, render
from factify.report.verdict_view import deciding_quote, verdict_view
from factify.weighing import Finding

THUMBNAIL_SIDE = 240


def sources_view(checked: Checked, with_buttons: bool = False) -> Markup:
    return render(
        "sources",
        checked=checked,
        apart=[number for number, one in enumerate(checked.findings) if not checked.counts(one)],
        quotes=[deciding_quote(one.verdict, one.source.document, context=0) for one in checked.findings],
        thumbnail=_thumbnail,
        with_buttons=with_buttons,
    )


def finding_view(checked: Checked, finding: Finding, photo_changed: bool = False) -> Markup:
    """One source's verdict, with a warning where the source counts as something else among the others."""
    texts = Pair(checked.claim, finding.source.document)
    card = verdict_view(finding.verdict, texts, finding.source.title, photo_changed)
    if checked.is_one_pair and not (finding.source.rating and finding.finding == "checked_before"):
        return card
    return render("opened_source", finding=finding) + card


def _thumbnail(source: Source) -> str:
    if not (source.same_photo and source.document_image):
        return ""
    return data_uri(to_jpeg(read_image(source.document_image, "document image"), THUMBNAIL_SIDE))
