"""The one place where pictures are decoded."""

import functools
import io
import math
import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import Image, ImageFilter, ImageOps, ImageStat

from factify.errors import InputError
from factify.inputs import limits

ImageSource = str | os.PathLike[str] | bytes | Image.Image

# Listed, because Pillow would otherwise hand a PostScript file to Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP")
# No model looks at more, and this much is enough to show.
LONG_SIDE = 1600
# Text stays legible in a scrolling screenshot only if the short side is what is bounded.
LETTERING_SHORT_SIDE, LETTERING_PIXELS = 1600, 25_000_000
# Pictures past either size are decoded one at a time, however many threads ask.
LARGE_PIXELS, LARGE_BYTES = 4_000_000, 8 * limits.MEGABYTE
_SIZES = "factify_sizes"

Size = tuple[int, int]


def read_image(source: ImageSource, field: str) -> Image.Image:
    """An upright RGB picture on white, at most LONG_SIDE pixels a side."""
    return _on_ground(_read(source, field, lambda size: LONG_SIDE), "white")


def read_lettering(source: ImageSource, field: str) -> Image.Image:
    """An upright RGB picture in which small text is still sharp, on a ground against which its text shows."""
    image = _read(source, field, _legible_long_side)
    return _on_ground(image, "black" if image.mode == "RGBA" and _is_light_where_it_ends(image) else "white")


def original_size(image: Image.Image) -> Size:
    """The upright size of a picture before `read_image` shrank it."""
    sizes = image.info.get(_SIZES)
    # Pillow hands `info` on to crops and resized copies, of which it is no longer true.
    return sizes[1] if sizes and sizes[0] == image.size else image.size


def image_bytes(source: str | os.PathLike[str] | bytes, field: str) -> bytes:
    """The bytes of a picture file, within the size limit."""
    size = _file_size(source, field)
    with _stream(source) as file:
        return file.read(size)


def image_suffix(data: bytes, field: str) -> str:
    """The ending for a copy of a file that is known to decode."""
    kind = str(_open(io.BytesIO(data), field).format).lower()
    return ".jpg" if kind in ("jpeg", "mpo") else f".{kind}"


def to_jpeg(image: Image.Image, long_side: int = LONG_SIDE) -> bytes:
    """A copy for display, with no metadata."""
    copy = shrunk(image, long_side).copy()
    copy.info.clear()
    buffer = io.BytesIO()
    copy.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def shrunk(image: Image.Image, long_side: int, resample: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    """Pillow's `thumbnail` can leave a thin strip no pixels wide."""
    if (scale := long_side / max(image.size)) >= 1:
        return image
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image.resize(size, resample, reducing_gap=2.0)


def _read(source: ImageSource, field: str, long_side: Callable[[Size], int]) -> Image.Image:
    try:
        if _is_large(source, field):
            return _large_decoder(os.getpid()).submit(_decode, source, field, long_side).result()
        return _decode(source, field, long_side)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels(field) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise InputError(
            f"The {field} is not a picture that can be read; use a whole JPEG, PNG, WebP, GIF, AVIF or HEIC file."
        ) from None


def _is_large(source: ImageSource, field: str) -> bool:
    if isinstance(source, Image.Image):
        return math.prod(source.size) > LARGE_PIXELS
    if _file_size(source, field) > LARGE_BYTES:
        return True
    with _stream(source) as file:
        return math.prod(_open(file, field).size) > LARGE_PIXELS


@functools.cache
def _large_decoder(process: int) -> ThreadPoolExecutor:
    """One thread and not a lock, as the allocator keeps what each thread has freed. A forked process needs its own."""
    return ThreadPoolExecutor(1)


def _decode(source: ImageSource, field: str, long_side: Callable[[Size], int]) -> Image.Image:
    if isinstance(source, Image.Image):
        return _normalise(_within_limit(source, field), original_size(source), long_side(source.size))
    with _stream(source) as file, _open(file, field) as image:
        size = image.size
        if (scale := long_side(size) / max(size)) <= 0.5:
            image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
        return _normalise(image, size, long_side(size))


def _legible_long_side(size: Size) -> int:
    return round(max(size) * min(LETTERING_SHORT_SIDE / min(size), math.sqrt(LETTERING_PIXELS / math.prod(size))))


def _file_size(source: str | os.PathLike[str] | bytes, field: str) -> int:
    if not isinstance(source, str | os.PathLike | bytes):
        raise InputError(f"The {field} must be a path, bytes or a PIL image, not {type(source).__name__}.")
    if not isinstance(source, bytes) and not os.path.isfile(source):
        raise InputError(f'The {field} "{str(source)[:200]}" was not found; give the path of a picture file.')
    size = len(source) if isinstance(source, bytes) else os.path.getsize(source)
    if size > limits.IMAGE_BYTES:
        raise InputError(f"The {field} is over {limits.IMAGE_BYTES // limits.MEGABYTE} MB; use a smaller copy.")
    return size


def _stream(source: str | os.PathLike[str] | bytes) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb")


def _open(file: BinaryIO, field: str) -> Image.Image:
    pillow_heif.register_heif_opener()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        return _within_limit(Image.open(file, formats=FORMATS), field)


def _within_limit(image: Image.Image, field: str) -> Image.Image:
    if image.width * image.height > limits.IMAGE_PIXELS:
        raise _too_many_pixels(field)
    if image.width * image.height == 0:
        raise InputError(f"The {field} has no pixels; use another picture.")
    return image


def _too_many_pixels(field: str) -> InputError:
    return InputError(f"The {field} is over {limits.IMAGE_PIXELS // 1_000_000} megapixels; use a smaller copy.")


def _normalise(source: Image.Image, size: Size, long_side: int) -> Image.Image:
    """A new RGB or RGBA picture. It is shrunk before it is turned, which saves a copy at full size."""
    source.load()
    image = _eight_bit(source) if source.mode.startswith(("I", "F")) else source
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    small = shrunk(image, long_side, Image.Resampling.BILINEAR)
    upright = ImageOps.exif_transpose(small)
    if upright.size != small.size:
        size = size[1], size[0]
    upright.info[_SIZES] = upright.size, size
    return upright


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow clips deep pixels to white instead of scaling them."""
    pixels = np.asarray(image)
    top = float(pixels.max())
    full_scale = 65535 if top > 255 else 1 if image.mode == "F" and top <= 1 else 255
    scaled = Image.fromarray((pixels * np.float32(255 / full_scale)).clip(0, 255).astype(np.uint8))
    scaled.info["exif"] = image.getexif().tobytes()
    return scaled


def _on_ground(image: Image.Image, colour: str) -> Image.Image:
    if image.mode != "RGBA":
        return image
    flat = Image.new("RGB", image.size, colour)
    flat.paste(image, mask=image)
    flat.info[_SIZES] = image.info[_SIZES]
    return flat


def _is_light_where_it_ends(image: Image.Image) -> bool:
    """What borders on transparency is mostly lettering, however large a logo beside it may be."""
    rim = image.getchannel("A").filter(ImageFilter.FIND_EDGES)
    brightness = ImageStat.Stat(image.convert("L"), rim)
    return brightness.count[0] > 0 and brightness.mean[0] > 140
