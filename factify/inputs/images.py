"""The one place where pictures are decoded."""

import io
import os
import warnings
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from factify.errors import InputError
from factify.inputs import limits

ImageSource = str | os.PathLike[str] | bytes | Image.Image

# Listed, because Pillow would otherwise hand a PostScript file to Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP")
# No model looks at more, and this much is enough to show and to read text from.
LONG_SIDE = 1600


def read_image(source: ImageSource, field: str) -> Image.Image:
    """An upright RGB picture on white, at most LONG_SIDE pixels a side."""
    try:
        if isinstance(source, Image.Image):
            return _normalise(_within_limit(source, field))
        with _open(image_bytes(source, field), field) as image:
            if max(image.size) >= 2 * LONG_SIDE:
                scale = LONG_SIDE / max(image.size)
                image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
            image.load()
            return _normalise(image)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels(field) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise InputError(
            f"The {field} is not a picture that can be read; use a whole JPEG, PNG, WebP, GIF, AVIF or HEIC file."
        ) from None


def image_bytes(source: str | os.PathLike[str] | bytes, field: str) -> bytes:
    """The bytes of a picture file, within the size limit."""
    if not isinstance(source, str | os.PathLike | bytes):
        raise InputError(f"The {field} must be a path, bytes or a PIL image, not {type(source).__name__}.")
    if not isinstance(source, bytes):
        if not os.path.isfile(source):
            raise InputError(f'The {field} "{str(source)[:200]}" was not found; give the path of a picture file.')
        with Path(source).open("rb") as file:
            source = file.read(min(os.path.getsize(source), limits.IMAGE_BYTES) + 1)
    if len(source) > limits.IMAGE_BYTES:
        raise InputError(f"The {field} is over {limits.IMAGE_BYTES // limits.MEGABYTE} MB; use a smaller copy.")
    return source


def image_suffix(data: bytes, field: str) -> str:
    """The ending for a copy of a file that is known to decode."""
    kind = str(_open(data, field).format).lower()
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


def _open(data: bytes, field: str) -> Image.Image:
    pillow_heif.register_heif_opener()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        return _within_limit(Image.open(io.BytesIO(data), formats=FORMATS), field)


def _within_limit(image: Image.Image, field: str) -> Image.Image:
    if image.width * image.height > limits.IMAGE_PIXELS:
        raise _too_many_pixels(field)
    if image.width * image.height == 0:
        raise InputError(f"The {field} has no pixels; use another picture.")
    return image


def _too_many_pixels(field: str) -> InputError:
    return InputError(f"The {field} is over {limits.IMAGE_PIXELS // 1_000_000} megapixels; use a smaller copy.")


def _normalise(source: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(source)
    if image.mode.startswith(("I", "F")):
        # Pillow clips deep pixels to white instead of scaling them.
        pixels = np.asarray(image)
        top = float(pixels.max())
        full_scale = 65535 if top > 255 else 1 if image.mode == "F" and top <= 1 else 255
        image = Image.fromarray((pixels * np.float32(255 / full_scale)).clip(0, 255).astype(np.uint8))
    transparent = image.has_transparency_data
    mode = "RGBA" if transparent else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    image = shrunk(image, LONG_SIDE, Image.Resampling.BILINEAR)
    if transparent:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return image
