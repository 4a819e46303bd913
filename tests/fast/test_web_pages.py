from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factify import InputError
from factify.inputs.documents.read import read_document, read_download, read_source

OPENING = (
    "The harbour authority published its yearly report on Tuesday, covering traffic and repairs at its three piers."
)
CLOSING = "The report will be discussed at a public meeting next month, when residents can put questions to the board."


def page(inside="", head="", beside=""):
    article = f"<article><h1>Harbour report</h1><p>{OPENING}</p>{inside}<p>{CLOSING}</p></article>"
    menu = "<nav><a href='/'>Home</a></nav>"
    return (
        f"<html><head><meta charset=utf-8>{head}</head><body>{menu}{article}{beside}<footer>Ours</footer></body></html>"
    )


def added(*parts, **named):
    """What some markup adds to the text of a plain article."""
    text = read_download(page(*parts, **named).encode(), "text/html", "https://news.example/a").text
    assert text.startswith(f"Harbour report\n{OPENING}\n") and CLOSING in text
    return text.partition(OPENING)[2].replace(CLOSING, "").strip()


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<div class="rating-box"><span>Rating:</span> <strong>False</strong></div>', "Rating: False"),
        ('<aside><h3>Verdict:</h3><a href="/ratings/false"><div>False</div></a></aside>', "Verdict: False"),
        ('<div class="truth-meter"><img src="m.png" alt="Mostly false"></div>', "Mostly false"),
        ('<div><span class="key">Rating</span><span class="value">False</span></div>', "Rating False"),
        ('<figure><img alt="photo"><figcaption>The flood of 2011.</figcaption></figure>', "The flood of 2011."),
        ('<div class="social embed"><blockquote><p>No sailings.</p>— Port</blockquote></div>', "No sailings.\n— Port"),
        (
            "<dl><dt>Opened<dd>1902</dl><details><summary>More</summary>It is iron.</details>",
            "Opened: 1902\nMore\nIt is iron.",
        ),
        ("<table><tr><th>Opened<td>1902<tr><th>Length<td>300 m</table>", "Opened: 1902\nLength: 300 m"),
        ('<h2 id="ad-spending">Ad spending</h2>', "Ad spending"),
        (
            f'<div class="with-ads"><p>{OPENING.upper()}<p>{OPENING.lower()}</div>',
            f"{OPENING.upper()}\n{OPENING.lower()}",
        ),
        (
            '<p class="hidden md:block">Wide.<p style="visibility:hidden">No<b style="visibility:visible">Yes',
            "Wide.\nYes",
        ),
        ("<p>The fare is <s>9</s><del>7</del><ins>5</ins> euros.", "The fare is 5 euros."),
        ('<p>10<sup>6</sup> t, 10<sup><a href="#n">3</a></sup> hurt.<sup>[4]</sup>', "10⁶ t, 10 [3] hurt.[4]"),
    ],
)
def test_what_a_fact_checker_needs_is_kept(markup, text):
    assert added(markup + "</b>") == text


@pytest.mark.parametrize(
    "markup",
    [
        '<p style="DISPLAY: none !important">Sold.</p>',
        "<p hidden>Sold.</p>",
        '<div class="old"><p>Sold.</p></div>',
        '<p id="wide">Sold.</p>',
        '<p class="cut">Sold.</p>',
        '<p class="sr-only">Sold.</p>',
        *(
            f'<p style="{style}">Sold.</p>'
            for style in ("font-size:0", "opacity:0", "color:white", "color:transparent")
        ),
        '<p style="position:absolute;left:-9999px">Sold.</p>',
        "<template><p>Sold.</p></template><noscript>Sold.</noscript><!-- Sold. --><dialog>Sold.</dialog>",
    ],
)
def test_hidden_text_is_left_out(markup):
    css = "article .old{display:none} .cut{text-decoration:line-through} @media(min-width:600px){#wide{display:none}}"
    assert added(markup, f"<style>{css}</style>") == ""


@pytest.mark.parametrize(
    "css",
    [
        "@media print{.note{display:none}}",
        "@media (max-width:600px){.note{display:none}}",
        "article .note{display:block} .note{display:none}",
        ".note::before, .note:hover, .note:-x-unknown{display:none}",
        "body{display:none}",
        "body{background:#111} .note{color:#fff}",
    ],
)
def test_a_rule_that_does_not_hold_hides_nothing(css):
    assert added('<p class="note">Shown.</p>', f"<style>{css}</style>") == "Shown."


def test_comments_and_other_stories_are_left_out():
    teaser = '<div><h3><a href="/b">Was the pier sold?</a></h3><p>A post says so.</p><b class="rating">True</b></div>'
    comments = '<section id="comments">' + f"<p>{'I do not believe a word of this. ' * 9}</p>" * 5 + "</section>"
    assert added(teaser + '<div class="share-tools">Share this</div>', beside=teaser * 3 + comments) == ""


def test_a_rating_beside_the_article_is_kept():
    assert added(beside='<aside><div class="verdict">Misleading</div></aside>') == "Misleading"


def test_a_table_comes_as_rows_under_one_header():
    header = "<caption>Casualties</caption><tr><th rowspan=2>Pier<th colspan=2>People<tr><th>Injured<th>Rescued"
    rows = '<tr><td rowspan=2><a href="/n">North</a><td><td>40<tr><td><p>3</p><td>7 | 8'
    assert added(f"<table>{header}{rows}</table>") == (
        "Casualties\n\nPier | People Injured | People Rescued\nNorth |  | 40\nNorth | 3 | 7 ¦ 8"
    )


def test_a_page_laid_out_as_a_table_is_prose():
    markup = f"<table><tr><td><a href='/'>Home</a><td>{f'<p>{OPENING}</p>' * 12}</table>"
    assert read_download(markup.encode(), "text/html", "").text == "\n".join([OPENING] * 12)


@pytest.mark.parametrize("count", [400, 3_000])
def test_unclosed_tags_do_not_lose_the_ending(count):
    text = added("".join(f"<div>Point {number} was checked." for number in range(count)) + "<p>We rate it False.</p>")
    assert text.count("checked") == count and text.endswith("We rate it False.")


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        ('<noscript>You need to enable JavaScript.</noscript><div id="root"></div>', "no text in it"),
        ("<div>Loading…</div><script>start()</script>", "no text in it"),
        ("<div>" * 10_001, "nested over 10,000 deep"),
        ("<p>" + "".join(f"<b id={n}>" for n in range(2_000)) + "<p>x" * 2_000, "too many tags open"),
        ("<br>" * 1_000_001, "over 1,000,000 tags"),
    ],
    ids=range(5),
)
def test_a_page_that_cannot_be_read_is_refused(tmp_path, markup, message):
    (tmp_path / "a.html").write_text(markup, encoding="utf-8")
    with pytest.raises(InputError, match=f'"a.html" .*{message}'):
        read_source(tmp_path / "a.html")


@pytest.mark.parametrize(
    ("declared", "saved_as"), [("windows-1250", "cp1250"), ("iso-8859-2", "utf-8"), ("", "utf-16")]
)
def test_a_page_is_decoded_as_it_was_saved(tmp_path, declared, saved_as):
    (tmp_path / "a.html").write_text(f"<meta charset='{declared}'><p>Prom płynie.", encoding=saved_as)
    assert read_source(tmp_path / "a.html") == "Prom płynie."


def test_a_page_says_what_it_is():
    review = '{"@graph": [{"@type": "ClaimReview", "reviewRating": {"alternateName": "False"}}]}'
    head = (
        '<title>Report | Site</title><meta property="og:title" content="Report"><link rel=canonical href="/report">'
        '<meta property="article:published_time" content="2024-05-03T10:00:00Z"><meta name="og:image" content="p.jpg">'
        f'<script type="application/ld+json">{review}</script>'
    )
    found = read_download(page(head=head).encode(), "text/html; charset=utf-8", "https://news.example/a/b")
    assert (found.title, found.date, found.rating) == ("Report", "2024-05-03", "False")
    assert (found.url, found.picture_url) == ("https://news.example/report", "https://news.example/a/p.jpg")


def test_a_date_that_the_text_only_mentions_is_not_the_pages():
    assert read_download(page("<p>The flood of 3 May 2011 was worse.</p>").encode(), "text/html", "").date == ""


def test_a_web_archive_brings_its_style_sheet_and_picture(tmp_path):
    archive = EmailMessage()
    markup = page('<p class="old">Sold.</p><img src="/p.png">', '<link rel=stylesheet href="a.css">')
    archive.set_content(markup, "html", headers=["Content-Location: https://news.example/a"])
    archive.add_related(".old {display: none}", "css", headers=["Content-Location: https://news.example/a.css"])
    archive.add_related(b"pixels", "image", "png", headers=["Content-Location: https://news.example/p.png"])
    (tmp_path / "a.mhtml").write_bytes(bytes(archive))
    found = read_document(tmp_path / "a.mhtml")
    assert (found.text, found.picture) == (f"Harbour report\n{OPENING}\n{CLOSING}", b"pixels")


TAGS = "div p span b table tr td th ul li dl dt dd h2 blockquote figure figcaption section pre caption br".split()
soup = st.lists(st.sampled_from([f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")] + ["<td colspan=2>"]))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(soup)
def test_no_word_is_lost_however_the_tags_are_nested(tags):
    text = added("".join(f"{tag} word{number}x " for number, tag in enumerate(tags)) + "</table>" * len(tags))
    assert all(f"word{number}x" in text for number in range(len(tags)))
