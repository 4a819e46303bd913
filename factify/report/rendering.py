"""Renders templates. Every value is escaped, so users' text stays text."""

import base64
import functools
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from factify.labels import LABELS, stance_of
from factify.verdict import CAVEAT
from factify.wording import FINDINGS, SIGNS, finding_in_words, label_in_words

STATIC = Path(__file__).parent / "static"
TEMPLATES = Path(__file__).parent / "templates"


def render(template: str, **values: Any) -> Markup:
    return Markup(environment(TEMPLATES).get_template(f"{template}.html").render(values))


def static(*names: str) -> str:
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def data_uri(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def percent(share: float) -> str:
    """No model is certain, so rounding must not say so."""
    return ">99%" if share > 0.995 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def is_web_link(url: str) -> bool:
    """Any other kind of link could run a script."""
    return url.lower().startswith(("http://", "https://"))


@functools.cache
def environment(*folders: Path) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
    )
    made.filters |= {
        "percent": percent,
        "count": "{:,}".format,
        "stance": stance_of,
        "finding_in_words": finding_in_words,
        "label_in_words": label_in_words,
    }
    made.tests["web_link"] = is_web_link
    made.globals |= {"LABELS": LABELS, "FINDINGS": FINDINGS, "SIGNS": SIGNS, "CAVEAT": CAVEAT}
    return made
