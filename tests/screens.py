"""Drawn screenshots, in the one font that Pillow always has."""

import textwrap

from PIL import Image, ImageDraw, ImageFont

CLOSED = "The north pier will stay closed until Friday because of storm damage to the deck."
FESTIVAL = "Tickets for our summer music festival go on sale tomorrow, and children get in free."
LIGHT, DARK = ("white", "#111", "#888"), ("#15202b", "#eee", "#8899a6")


def write(image, place, text, size=20, colour="black", bold=False, columns=200):
    lines = "\n".join(textwrap.wrap(text, columns))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(image).text(place, lines, colour, font, spacing=size / 3, stroke_width=0.5 * bold)


def post(text, theme=LIGHT, attached=None, name="Harbour Office"):
    ground, ink, faint = theme
    end = 150 + (attached.height + 10 if attached else 0)
    image = Image.new("RGB", (600, end + 110), ground)
    ImageDraw.Draw(image).ellipse((20, 20, 68, 68), "#48c")
    write(image, (78, 20), name, 17, ink, bold=True)
    write(image, (78, 42), "@" + name.lower().replace(" ", "_"), 17, faint)
    write(image, (20, 88), text, 22, ink, columns=50)
    if attached:
        image.paste(attached, (20, 150))
    write(image, (20, end + 15), "9:14 AM · May 2, 2025 · 12K Views", 15, faint)
    write(image, (20, end + 60), "31 Reposts   4 Quotes   208 Likes", 15, faint)
    return image


def stacked(*images):
    tall = Image.new("RGB", (images[0].width, sum(image.height for image in images)))
    for number, image in enumerate(images):
        tall.paste(image, (0, sum(above.height for above in images[:number])))
    return tall
