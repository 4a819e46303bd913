"""One invented example for each label. The photos are those that gradio ships."""

import io
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageOps


@dataclass(frozen=True)
class DemoCheck:
    title: str
    label: str
    claim: str
    document: str
    claim_photo: str
    document_photo: str

    def images(self) -> tuple[bytes, bytes]:
        claim, document = (_photo(name) for name in (self.claim_photo, self.document_photo))
        return _reposted(claim) if self.claim_photo == self.document_photo else claim, document


EXAMPLES = (
    DemoCheck(
        "Supported, same photo",
        "Support_Multimodal",
        "The wildlife park's cheetah has given birth to four cubs 🐆 #GoodNews",
        "The county wildlife park had an announcement for its members on Monday. Its six-year-old cheetah gave birth "
        "to four healthy cubs last week, the first litter born at the park. Keepers will leave the family undisturbed "
        "until spring. The cafe and the shop keep their usual hours.",
        "cheetah.jpg",
        "cheetah.jpg",
    ),
    DemoCheck(
        "Supported, other photo",
        "Support_Text",
        "The tower will close to visitors in March.",
        "The operator published its plans for the year this morning. The tower will close to all visitors for the "
        "whole of March while engineers repair its lifts. Tickets already sold for that month will be refunded. "
        "The gardens around it stay open.",
        "lion.jpg",
        "tower.jpg",
    ),
    DemoCheck(
        "Unsettled, same photo",
        "Insufficient_Multimodal",
        "The city has sold its famous tower to a hotel chain for 2 billion euros.",
        "Spring is the best season for a walk along the river. The lawns fill with picnics by noon, and the bakeries "
        "nearby sell out early. Photographers prefer the hour before sunset, when the light is soft.",
        "tower.jpg",
        "tower.jpg",
    ),
    DemoCheck(
        "Unsettled, other photo",
        "Insufficient_Text",
        "BREAKING: a lion has escaped from a circus & is roaming the suburbs!",
        "Cheetahs are the fastest animals on land. They hunt by day and rely on short sprints, after which they must "
        "rest. Most of those left in the wild live in southern and eastern Africa.",
        "lion.jpg",
        "cheetah.jpg",
    ),
    DemoCheck(
        "Refuted",
        "Refute",
        "RT @citynews: The zoo is closing for good next month and all its lions will be sold.",
        "A post shared thousands of times claims that the zoo is closing for good next month and that all its lions "
        "will be sold. That is not true. The zoo's director said that it will stay open and that no animal is for "
        "sale. Only the reptile house will shut, for two weeks of painting.",
        "lion.jpg",
        "lion.jpg",
    ),
)


def _photo(name: str) -> bytes:
    # Found without importing gradio, which takes seconds.
    spec = find_spec("gradio")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "media_assets" / "images" / name).read_bytes()


def _reposted(data: bytes) -> bytes:
    """Cropped, mirrored and compressed, as a photo is by the time it goes viral."""
    image = Image.open(io.BytesIO(data)).convert("RGB")
    box = (image.width // 8, image.height // 12, image.width * 15 // 16, image.height * 7 // 8)
    buffer = io.BytesIO()
    ImageOps.mirror(image.crop(box)).save(buffer, "JPEG", quality=60)
    return buffer.getvalue()
