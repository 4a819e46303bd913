"""The page's own templates, styles and scripts. Its templates may use those of the report."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from factify.report import rendering

STATIC = Path(__file__).parent / "static"
TEMPLATES = Path(__file__).parent / "templates"


def render(template: str, **values: Any) -> Markup:
    environment = rendering.environment(TEMPLATES, rendering.TEMPLATES)
    return Markup(environment.get_template(f"{template}.html").render(values))


def notice(text: object, kind: str = "info") -> str:
    return render("notice", text=text, kind=kind) if text else ""


def page_head() -> str:
    styles = rendering.static("base.css", "verdict.css", "explanation.css") + _all_static("css")
    scripts = rendering.static("explanation.js") + _all_static("js")
    return f"<style>{styles}</style><script>{scripts}</script>"


def _all_static(suffix: str) -> str:
    """The page's own file comes first, since those of the tabs build on it."""
    paths = sorted(STATIC.glob(f"*.{suffix}"), key=lambda path: (path.stem != "page", path.stem))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)
