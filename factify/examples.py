"""Invented checks that show what the app can do. The photos are those that gradio ships."""

import io
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageOps


@dataclass(frozen=True)
class DemoCheck:
    title: str
    label: str
    claim: str
    document: str
    claim_photo: str = ""
    document_photo: str = ""
    doctored: bool = False

    def images(self) -> tuple[bytes | None, bytes | None]:
        if not self.claim_photo:
            return None, None
        claim, document = stock_photo(self.claim_photo), stock_photo(self.document_photo)
        if self.doctored:
            return _with_moon(claim), document
        return reposted(claim) if self.claim_photo == self.document_photo else claim, document


EXAMPLES = (
    DemoCheck(
        "A reposted photo",
        "Support_Multimodal",
        "The wildlife park's cheetah has given birth to four cubs 🐆 #GoodNews",
        "The county wildlife park had an announcement for its members on Monday. Its six-year-old cheetah gave birth "
        "to four healthy cubs last week, the first litter born at the park. Keepers will leave the family undisturbed "
        "until spring. The cafe and the shop keep their usual hours.",
        "cheetah.jpg",
        "cheetah.jpg",
    ),
    DemoCheck(
        "A table",
        "Refute",
        "The ferry to Marlow Quay carried 91,000 passengers in 2025.",
        "Harbour Authority, annual report\n\nAll three routes ran through the winter for the first time.\n\n"
        "Route | Passengers in 2025 | Sailings cancelled\n"
        "Gull Island | 64,500 | 12\n"
        "Marlow Quay | 38,200 | 31\n"
        "North Pier | 22,700 | 4\n\n"
        "Fares will stay as they are until April.",
    ),
    DemoCheck(
        "A debunk",
        "Refute",
        "RT @citynews: The zoo is closing for good next month and all its lions will be sold.",
        "A post shared thousands of times claims that the zoo is closing for good next month and that all its lions "
        "will be sold. That is not true. The zoo's director said that it will stay open and that no animal is for "
        "sale. Only the reptile house will shut, for two weeks of painting.",
        "lion.jpg",
        "lion.jpg",
    ),
    DemoCheck(
        "A doctored photo",
        "Insufficient_Multimodal",
        "The tower was lit in gold on Friday. Astronomers say that the moon was the largest in 400 years.",
        "The tower was lit in gold on Friday evening to open the city's festival of music. Crowds gathered on the "
        "lawns from six o'clock. The lights will be on every night until the end of the month.",
        "tower.jpg",
        "tower.jpg",
        doctored=True,
    ),
    DemoCheck(
        "An unrelated source",
        "Insufficient_Text",
        "BREAKING: a lion has escaped from a circus & is roaming the suburbs!",
        "Cheetahs are the fastest animals on land. They hunt by day and rely on short sprints, after which they must "
        "rest. Most of those left in the wild live in southern and eastern Africa.",
        "lion.jpg",
        "cheetah.jpg",
    ),
)


def stock_photo(name: str) -> bytes:
    # Found without importing gradio, which takes seconds.
    spec = find_spec("gradio")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "media_assets" / "images" / name).read_bytes()


def reposted(data: bytes) -> bytes:
    """Cropped, mirrored and compressed, as a photo is by the time it goes viral."""
    image = Image.open(io.BytesIO(data)).convert("RGB")
    box = (image.width // 8, image.height // 12, image.width * 15 // 16, image.height * 7 // 8)
    return _compressed(ImageOps.mirror(image.crop(box)))


def _with_moon(data: bytes) -> bytes:
    image = Image.open(io.BytesIO(data)).convert("RGB")
    moon = Image.new("RGB", (110, 110), "#f3ead0")
    for x, y, radius in ((38, 34, 16), (72, 44, 11), (52, 74, 14), (82, 76, 6), (24, 66, 7)):
        ImageDraw.Draw(moon).circle((x, y), radius, "#cfc4a8")
    disc = Image.new("L", moon.size)
    ImageDraw.Draw(disc).circle((55, 55), 51, 255)
    image.paste(moon.filter(ImageFilter.GaussianBlur(3)), (22, 130), disc.filter(ImageFilter.GaussianBlur(1)))
    return _compressed(image.crop((0, 30, image.width, image.height - 40)))


def _compressed(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=60)
    return buffer.getvalue()
