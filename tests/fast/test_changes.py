import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from factify.inputs.images import read_image
from factify.pictures.differences import changed_boxes, laid_over
from tests.screens import CLOSED, post, write
from tests.tiny import encoded, photo

PHOTO = photo(1).filter(ImageFilter.GaussianBlur(0.7))


def captioned(image):
    image = ImageOps.expand(image.crop((20, 10, 300, 230)), 15, "white")
    image.paste("darkred", (0, 200, image.width, image.height))
    write(image, (20, 210), "SHARE THIS NOW", 24, "white")
    return image


REPOSTS = {
    "cropped": lambda image: image.crop((30, 20, 300, 220)).resize((200, 148)),
    "mirrored": ImageOps.mirror,
    "stretched": lambda image: image.resize((360, 240)),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "grey": ImageOps.grayscale,
    "captioned": captioned,
}


def shared(image):
    return read_image(encoded(image, quality=55), "claim image")


@pytest.mark.parametrize("kind", REPOSTS)
def test_a_repost_has_changes_only_if_something_was_pasted_in(kind):
    doctored = PHOTO.copy()
    doctored.paste(photo(2).crop((100, 100, 160, 150)), (130, 80))
    assert changed_boxes(shared(REPOSTS[kind](PHOTO)), PHOTO) == []
    assert len(changed_boxes(shared(REPOSTS[kind](doctored)), PHOTO)) == 1


def test_boxes_are_in_the_pixels_of_the_file():
    doctored = PHOTO.resize((3200, 2400))
    doctored.paste("white", (2000, 400, 2600, 1000))
    [box] = changed_boxes(shared(doctored), PHOTO)
    assert box == pytest.approx((2000, 400, 2600, 1000), abs=60)


def test_a_changed_word_in_a_post_is_outlined():
    [(left, top, right, bottom)] = changed_boxes(post(CLOSED.replace("deck", "boats")), post(CLOSED))
    assert left > 330 and top > 110 and right < 450 and bottom < 150


def test_the_source_is_laid_over_the_claims_frame():
    claim = ImageOps.mirror(PHOTO.crop((30, 20, 300, 220))).resize((400, 280))
    assert np.abs(np.asarray(laid_over(claim, PHOTO), float) - np.asarray(claim)).mean() < 3


@pytest.mark.parametrize("other", [photo(2), Image.new("RGB", (1, 1))])
def test_different_pictures_are_not_compared(other):
    assert changed_boxes(other, PHOTO) == [] and laid_over(other, PHOTO) is None
