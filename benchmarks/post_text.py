"""Are a post's own words read from its screenshot, and two posts in one layout told apart? The posts are invented."""

import re
from itertools import product
from pathlib import Path
from statistics import fmean

import jinja2

from benchmarks.common import arguments, record
from factify.inputs.images import read_image
from factify.inputs.ocr import read_picture
from factify.pictures.keypoints import UNCONVINCING, agreement
from tests.browser.chromium import chromium

POSTS = (
    "The new tram line cost 310 million euros, twice what the council promised in 2019.",
    "banks will block all cards on sunday night, take out cash now",
    "A shark was seen on the flooded motorway this morning! Police say that 3 lanes are shut.<br>Please pass this on",
    "Mayor resigns after audit",
)
AUTHORS = (("Nora Quist", "nquist"), ("Valley Eye 24", "valley_eye"))
FONTS = ("Liberation Sans", "DejaVu Sans")


def screenshots(browser, text, author, dark, font, scale):
    """Each layout's name, with its picture and the author's words in it."""
    template = jinja2.Template(Path(__file__).with_suffix(".html").read_text("utf-8"))
    page = browser.new_page(device_scale_factor=scale)
    page.set_content(template.render(text=text, name=author[0], handle=author[1], dark=dark, font=font))
    shots = {
        section.get_attribute("id"): (section.screenshot(), " ".join(section.locator(".own").all_inner_texts()))
        for section in page.locator("section").all()
    }
    page.close()
    return shots


def letters(text):
    return re.sub(r"\W", "", text).casefold()


if __name__ == "__main__":
    arguments(__doc__)
    exact, whole, matched = [], [], []
    with chromium() as browser:
        for number, (dark, scale) in enumerate(product((False, True), (1, 2))):
            look = (AUTHORS[dark], dark, FONTS[number % 3 == 0], scale)
            first, second = (screenshots(browser, POSTS[(number + step) % len(POSTS)], *look) for step in (0, 1))
            for layout in first:
                for picture, words in (first[layout], second[layout]):
                    read = read_picture(picture)
                    exact.append(letters(read) == letters(words))
                    whole.append(letters(words) in letters(read))
                    if not exact[-1]:
                        print(f"{layout}: {read!r}")
                pair = (read_image(shots[layout][0], "screenshot") for shots in (first, second))
                matched.append(agreement(*pair).strength > UNCONVINCING)
    figures = {"screenshots": len(exact), "exact": fmean(exact), "nothing_lost": fmean(whole)}
    record("post_text", figures | {"pairs": len(matched), "called_same": fmean(matched)})
