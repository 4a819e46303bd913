import struct
import threading
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter, ImageOps

from factify import InputError
from factify.inputs import images
from factify.inputs.fetch import fetch_image
from factify.inputs.images import LONG_SIDE, original_size, read_image, to_jpeg
from factify.parallel import in_parallel
from factify.pictures.keypoints import agreement
from tests.screens import CLOSED, FESTIVAL, post
from tests.servers import serving
from tests.tiny import encoded, photo

PHOTO = photo(1)


def as_people_have_it(kind):
    pillow_heif.register_heif_opener()
    if kind == "rotated":
        exif = Image.Exif()
        exif[0x0112] = 6
        return encoded(PHOTO.rotate(90, expand=True), exif=exif)
    if kind == "16-bit":
        return encoded(Image.fromarray(np.asarray(PHOTO.convert("L")).astype(np.uint16) * 257), "PNG")
    return encoded(PHOTO.convert("CMYK")) if kind == "CMYK" else encoded(PHOTO, kind)


@pytest.mark.parametrize("kind", ["rotated", "16-bit", "CMYK", "HEIF", "AVIF", "WEBP", "GIF", "TIFF", "BMP"])
def test_every_format_decodes_to_the_same_picture(kind):
    image = read_image(as_people_have_it(kind), "claim image")
    assert (image.mode, image.size) == ("RGB", PHOTO.size)
    assert np.abs(np.asarray(image.convert("L"), float) - np.asarray(PHOTO.convert("L"))).mean() < 6
    assert agreement(image, PHOTO).strength == 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_shrunk_picture_knows_its_upright_size(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    image = read_image(encoded(Image.new("RGB", (3300, 330)), kind, exif=exif), "claim image")
    assert image.size == (160, 1600)
    assert original_size(image) == original_size(read_image(image, "claim image")) == (330, 3300)
    assert original_size(image.crop((0, 0, 50, 60))) == (50, 60)


def test_large_pictures_are_decoded_on_one_thread_however_many_ask(monkeypatch):
    threads, normalise = set(), images._normalise
    monkeypatch.setattr(images, "LARGE_PIXELS", 1000)
    monkeypatch.setattr(images, "_normalise", lambda *given: threads.add(threading.get_ident()) or normalise(*given))
    read_image(encoded(PHOTO), "claim image")
    assert len(list(in_parallel(lambda data: read_image(data, "claim image"), [encoded(PHOTO)] * 8))) == 8
    assert len(threads) == 1


def test_transparency_is_white_not_black():
    assert read_image(encoded(Image.new("RGBA", (4, 4)), "PNG"), "claim image").getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("size", [(1, 1), (3, 30_000), (8660, 5780)])
def test_odd_sizes_are_checked(checker, size):
    data = encoded(Image.new("L", size))
    image = read_image(data, "claim image")
    assert max(image.size) <= LONG_SIDE and max(read_image(to_jpeg(image, 200), "copy").size) <= 200
    assert checker.check("A claim", "A document", data, PHOTO).image_match < 0.5


def test_too_many_pixels_are_refused_from_the_header():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    for side in (12_000, 60_000):
        png = (
            b"\x89PNG\r\n\x1a\n"
            + chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
            + chunk(b"IDAT", b"")
        )
        with pytest.raises(InputError, match="document image is over 120 megapixels"):
            read_image(png, "document image")


@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(0, 600), st.binary(max_size=20))
def test_a_cut_off_file_is_an_input_error(kind, length, junk):
    with pytest.raises(InputError, match="claim image"):
        read_image(encoded(PHOTO, kind)[:length] + junk, "claim image")


def test_keypoints_locate_a_mirrored_crop_in_a_collage():
    collage = Image.new("RGB", (560, 240), "white")
    collage.paste(photo(2), (0, 0))
    collage.paste(ImageOps.mirror(PHOTO.crop((40, 20, 280, 220))), (320, 20))
    found = agreement(collage, PHOTO)
    assert found.mirrored and found.strength == 1
    assert found.claim_points[:, 0].min() > 320 / 560
    assert agreement(photo(3), PHOTO).strength < 0.3


def test_a_stretched_copy_that_keypoints_miss_is_found_by_overlay(monkeypatch):
    soft, other = (photo(seed).filter(ImageFilter.GaussianBlur(3)) for seed in (1, 2))
    stretched = soft.resize((900, 240))
    assert agreement(stretched, soft).strength > 0.8 > 0.3 > agreement(stretched, other).strength
    monkeypatch.setattr("factify.pictures.keypoints.UNCONVINCING", 0)
    assert agreement(stretched, soft).strength < 0.5


def test_two_photos_under_one_banner_do_not_match():
    def under_banner(image):
        image = image.copy()
        image.paste(photo("banner", (320, 50)), (0, 190))
        return image

    assert agreement(under_banner(PHOTO), under_banner(photo(2))).strength < 0.3
    assert (
        agreement(under_banner(PHOTO), under_banner(PHOTO)).strength
        == agreement(under_banner(PHOTO), PHOTO).strength
        == 1
    )


def test_two_posts_in_one_layout_match_only_by_a_photo_that_they_share():
    one, other = post(CLOSED), post(FESTIVAL)
    assert agreement(one, other).strength == 0
    assert agreement(read_image(encoded(one.resize((480, 208)), quality=50), "repost"), one).strength == 1
    with_photo = post(CLOSED, attached=PHOTO)
    assert agreement(with_photo, post(CLOSED, attached=photo(2))).strength < 0.5
    assert agreement(with_photo, post(FESTIVAL, attached=PHOTO)).strength == 1


def test_the_fetcher_retries_caches_and_caps(monkeypatch):
    monkeypatch.setattr("factify.inputs.fetch.FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setattr("factify.inputs.limits.IMAGE_BYTES", 100_000)
    asked = []

    def host(_method, path, _headers, _body):
        asked.append(path)
        pages = {
            "/flaky": (503 if len(asked) == 1 else 200, encoded(PHOTO)),
            "/page": (200, b"<html>"),
            "/big": (200, bytes(200_000)),
        }
        return *pages.get(path, (404, b"")), {}

    with serving(host) as url:
        assert fetch_image(f"{url}/flaky", "claim image") == fetch_image(f"{url}/flaky", "claim image")
        for path, message in (("/gone", "HTTP 404"), ("/page", "not a picture"), ("/big", "is over")):
            with pytest.raises(InputError, match=message):
                fetch_image(url + path, "claim image")
    assert asked == ["/flaky", "/flaky", "/gone", "/page", "/big"]
