"""Is a patch that was pasted into a repost found, and is a clean repost left alone? Both are constructed."""

import csv
import io
import random
import time
from statistics import fmean

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from benchmarks.common import arguments, record
from factify.inputs.images import read_image
from factify.pictures.differences import changed_boxes


def photos(data, name, count):
    """Thresholds were chosen on the photos of `five_classes`; those of `photo_pairs` are the ones reported."""
    table = data / name / ("pairs.dev.csv" if name == "photo_pairs" else "train.csv")
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    sides = ("claim_image", "document_image") if name == "photo_pairs" else ("document_image",)
    paths = sorted({table.parent / row[side] for row in rows for side in sides})
    return random.Random(0).sample(paths, min(count, len(paths)))


def reframed(image, chance):
    left, top, right, bottom = (chance.uniform(0, 0.12) * side for side in image.size * 2)
    image = image.crop((left, top, image.width - right, image.height - bottom))
    return ImageOps.mirror(image) if chance.random() < 0.15 else image


def degraded(image, chance):
    """Other colours, a smaller size and strong compression."""
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color, ImageEnhance.Sharpness):
        image = enhancer(image).enhance(chance.uniform(0.7, 1.3))
    if chance.random() < 0.1:
        image = image.convert("L")
    scale, buffer = chance.uniform(0.5, 1), io.BytesIO()
    image.resize([round(side * scale) for side in image.size]).save(buffer, "JPEG", quality=chance.randint(35, 90))
    return read_image(buffer.getvalue(), "repost")


def patched(image, donor, chance):
    """The picture with a square-cut or soft oval piece of `donor` over 3 to 10% of it, and that piece's box."""
    share, shape = chance.uniform(0.03, 0.1), chance.uniform(0.8, 1.25)
    width, height = round(image.width * share**0.5 * shape), round(image.height * share**0.5 / shape)
    left, top = chance.randint(0, image.width - width), chance.randint(0, image.height - height)
    piece = ImageOps.fit(donor, image.size).crop((left, top, left + width, top + height))
    mask = None
    if chance.random() < 0.5:
        mask = Image.new("L", piece.size)
        ImageDraw.Draw(mask).ellipse((0, 0, width, height), 255)
        mask = mask.filter(ImageFilter.GaussianBlur(width / 40))
    image = image.copy()
    image.paste(piece, (left, top), mask)
    return image, (left, top, left + width, top + height)


def finds(box, patch):
    x, y = (patch[0] + patch[2]) / 2, (patch[1] + patch[3]) / 2
    return box[0] <= x <= box[2] and box[1] <= y <= box[3] and area(box) < 4 * area(patch)


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def trials(paths):
    """For each photo: itself, a clean repost, a doctored repost and the patch's box in that."""
    chance = random.Random(0)
    for path, donor in zip(paths, paths[1:] + paths[:1], strict=True):
        photo = read_image(path, "photo")
        clean = degraded(reframed(photo, chance), chance)
        doctored, patch = patched(reframed(photo, chance), read_image(donor, "photo"), chance)
        repost = degraded(doctored, chance)
        yield photo, clean, repost, [edge * repost.width / doctored.width for edge in patch]


if __name__ == "__main__":
    given = arguments(__doc__, photos="photo_pairs", count=300)
    found, flagged, seconds = [], [], []
    for photo, clean, doctored, patch in trials(photos(given.data, given.photos, given.count)):
        start = time.process_time()
        flagged.append(bool(changed_boxes(clean, photo)))
        found.append(any(finds(box, patch) for box in changed_boxes(doctored, photo)))
        seconds.append((time.process_time() - start) / 2)
    figures = {"photos": len(found), "found": fmean(found), "clean_flagged": fmean(flagged)}
    record("changes", figures | {"cpu_seconds": fmean(seconds)})
