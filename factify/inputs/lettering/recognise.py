"""Finds the lines of text in a picture, whichever way it is turned, and reads them."""

import functools
import math
import re
import threading
from typing import Any

import cv2
import numpy as np

from factify import settings
from factify.errors import InputError
from factify.inputs.lettering.devanagari import read_devanagari
from factify.inputs.lettering.lines import Line, Strip, Word
from factify.inputs.lettering.shapes import UNREAD, UNSPACED
from factify.inputs.opencv import keep_to_our_cores

MOST_LINES = 1_500
# Lines are looked for at this width at most, and a long picture in tiles that overlap by more than a line.
SEARCH_SIDE, TILE, OVERLAP = 1100, 1800, 200
SMALL_SIDE = 750
# The reader scales a line to this height and gives a letter for every so many columns of it.
READ_HEIGHT, READ_STEP = 48, 8
# It skips letters of a script that it does not know, and is sure of the rest: so ink with no letter counts as doubt.
LEGIBLE = 0.75
# It knows these Vietnamese letters, but drops most of the vowels around them.
_VIETNAMESE = re.compile(r"[ươƯƠ]|\bđ[^aeiou\W]|\bđ\w*[àáâãêìíòóôùú]")
_TURN = threading.Lock()


def read_lines(pixels: np.ndarray, field: str) -> tuple[list[Line], np.ndarray]:
    """The lines of an RGB picture, and the picture turned so that they are level."""
    keep_to_our_cores()
    with _TURN:
        pixels, boxes = _upright(pixels, _find(pixels, field), field)
        strips = _strips(pixels, boxes)
    return [line for strip in strips for line in strip.lines()], pixels


def _strips(pixels: np.ndarray, boxes: np.ndarray) -> list[Strip]:
    read = [_read(pixels, _with_its_ends(pixels, box, boxes)) for box in boxes]
    strips = [strip for strip, sureness in read if sureness >= LEGIBLE and strip.words]
    doubtful = [strip for strip, sureness in read if sureness < LEGIBLE and strip.length >= 1.5]
    for strip, words in zip(doubtful, read_devanagari([strip.pixels for strip in doubtful]), strict=True):
        if words or strip.looks_like_writing():
            strip.words = [_with_latin_figures(strip, word) for word in words] or [
                Word(UNREAD, 0, strip.pixels.shape[1])
            ] * round(strip.length / 1.8)
            strips.append(strip)
    return strips


def _with_its_ends(pixels: np.ndarray, box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The detector can stop inside a word, and make "employment" of "Unemployment". This follows the ink on."""
    (left, top), (right, bottom) = box.min(0).astype(int).clip(0), box.max(0).astype(int)
    band, height = pixels[top:bottom], bottom - top
    if not band[:, left:right].size:
        return box
    inked = np.abs(band - np.median(band[:, left:right], axis=(0, 1))).max(2) > 60
    # Letters leave the band's edges clear, which an avatar or a photo does not.
    free = ~inked[0] & ~inked[-1]
    for other in boxes[np.abs(boxes[..., 1].mean(1) - box[:, 1].mean()) < height / 2]:
        free[max(0, int(other[:, 0].min())) : int(other[:, 0].max())] = False
    longer = box.copy()
    for corners, way, edge in (([0, 3], -1, left - 1), ([1, 2], 1, right)):
        column = last_ink = edge
        while 0 <= column < len(free) and free[column] and abs(column - last_ink) < height / 4:
            last_ink = column if inked[:, column].any() else last_ink
            column += way
        if abs(last_ink - edge) > height / 4:
            longer[corners, 0] = column
    return longer


def _with_latin_figures(strip: Strip, word: Word) -> Word:
    """Tesseract's Hindi takes a 1 for a 4 or a 7, and Latin capitals for figures."""
    if not re.search(r"\d", word.text):
        return word
    height = len(strip.pixels)
    left, right = word.left - height / 8, word.right + height / 8
    box = np.array([[left, 0], [right, 0], [right, height], [left, height]], np.float32)
    again, sureness = _read(strip.pixels.astype(np.uint8), box)
    text = "".join(one.text for one in again.words)
    return word._replace(text=text) if sureness > 0.9 and text.isascii() else word


def _find(pixels: np.ndarray, field: str) -> np.ndarray:
    """The four corners of each line, clockwise from the top left."""
    # The ends of lines are missed in the small text of a small screenshot.
    enlarged = min(1.5, SMALL_SIDE / math.sqrt(pixels.shape[0] * pixels.shape[1]))
    scale = max(enlarged, min(1.0, SEARCH_SIDE / min(pixels.shape[:2])))
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    axis = int(small.shape[1] > small.shape[0])
    length = small.shape[axis]
    # A wide picture is cut only when it must be, as a cut would go through its lines.
    tile = length if length <= (2 if axis else 1.4) * TILE else TILE
    found: list[np.ndarray] = []
    for start in range(0, max(1, length - OVERLAP), max(1, tile - OVERLAP)):
        end = min(start + tile, length)
        boxes = _detect(small[:, start:end] if axis else small[start:end])
        boxes[..., 1 - axis] += start
        middles = boxes[..., 1 - axis].mean(1)
        own = ((middles >= start + OVERLAP / 2) | (start == 0)) & ((middles < end - OVERLAP / 2) | (end == length))
        found.extend(boxes[own] / scale)
        if len(found) > MOST_LINES:
            raise InputError(f"The {field} holds more than {MOST_LINES:,} lines of text; crop it to what matters.")
    return np.array(found, np.float32).reshape(-1, 4, 2)


def _detect(tile: np.ndarray) -> np.ndarray:
    # Text that touches the edge is missed, and the detector would scale a thin strip up until it is enormous.
    margin = 16
    below, beside = (max(margin, 320 - side) for side in tile.shape[:2])
    ground = np.median(tile[::8, ::8], axis=(0, 1)).tolist()
    padded = cv2.copyMakeBorder(tile, margin, below, margin, beside, cv2.BORDER_CONSTANT, value=ground)
    boxes = _engine()(cv2.cvtColor(padded, cv2.COLOR_RGB2BGR), use_rec=False).boxes
    return np.zeros((0, 4, 2), np.float32) if boxes is None else np.array(boxes, np.float32) - margin


def _upright(pixels: np.ndarray, boxes: np.ndarray, field: str) -> tuple[np.ndarray, np.ndarray]:
    if not len(boxes):
        return pixels, boxes
    widths, heights = _sides(boxes)
    if heights[heights > 2 * widths].sum() > widths[widths > 2 * heights].sum():
        pixels = cv2.rotate(pixels, cv2.ROTATE_90_COUNTERCLOCKWISE)
        boxes = _find(pixels, field)
    if _is_upside_down(pixels, boxes):
        pixels = cv2.rotate(pixels, cv2.ROTATE_180)
        boxes = np.roll(np.array(pixels.shape[1::-1], np.float32) - boxes, 2, axis=1)
    return _levelled(pixels, boxes)


def _is_upside_down(pixels: np.ndarray, boxes: np.ndarray) -> bool:
    longest = boxes[np.argsort(-_sides(boxes)[0])[:3]]
    as_given = sum(_read(pixels, box)[1] for box in longest)
    if as_given >= 0.9 * len(longest):
        return False
    turned = sum(_read(pixels, np.roll(box, 2, axis=0))[1] for box in longest)
    return turned > max(as_given, LEGIBLE * len(longest))


def _levelled(pixels: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A photo of a screen or a scan is askew, and then rows and columns cannot be told."""
    widths, heights = _sides(boxes)
    along = (boxes[:, 1] - boxes[:, 0])[widths > 4 * heights]
    angle = float(np.median(np.degrees(np.arctan2(along[:, 1], along[:, 0])))) if len(along) else 0.0
    height, width = pixels.shape[:2]
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)
    corners = cv2.transform(np.array([[[0, 0], [width, 0], [width, height], [0, height]]], np.float32), turn)[0]
    size = np.ptp(corners, axis=0).astype(int).tolist()
    if abs(angle) < 0.7 or math.prod(size) > 3 * width * height:
        return pixels, boxes
    turn[:, 2] -= corners.min(0)
    level = cv2.warpAffine(pixels, turn, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return level, cv2.transform(boxes, turn)


def _sides(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1), np.linalg.norm(boxes[:, 3] - boxes[:, 0], axis=1)


def _read(pixels: np.ndarray, box: np.ndarray) -> tuple[Strip, float]:
    """One line, and from 0 to 1 how surely it was read."""
    width, height = (max(2, round(float(side[0]))) for side in _sides(box[None]))
    level = np.array([[0, 0], [width, 0], [0, height]], np.float32)
    cut = cv2.getAffineTransform(box[[0, 1, 3]].round(), level)
    crop = cv2.warpAffine(pixels, cut, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    answer = _engine().recognize_txt([cv2.cvtColor(crop, cv2.COLOR_RGB2BGR)])
    text, steps = answer.txts[0], [step for word in answer.word_results[0].word_cols for step in word]
    places = (np.array(steps) + 0.5) * READ_STEP * height / READ_HEIGHT
    centre = box.mean(0)
    strip = Strip(crop, (centre[0] - width / 2, centre[1] - height / 2), _words(text, places, height))
    if not strip.words or _VIETNAMESE.search(text):
        return strip, 0.0
    return strip, answer.scores[0] * (1.0 if strip.on_photo else strip.share_read(places))


def _words(text: str, places: np.ndarray, height: int) -> list[Word]:
    """`places` has the column of each character that is no space."""
    words, done = [], 0
    for word in text.split():
        reach = height * (0.45 if re.search(f"[{UNSPACED}]", word) else 0.3)
        words.append(Word(word, places[done] - reach, places[done + len(word) - 1] + reach))
        done += len(word)
    return words


@functools.cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.return_word_box": True,
            # By default the short side is scaled up to 736 pixels, which triples the time and reads no better.
            "Det.limit_side_len": 320,
            "EngineConfig.onnxruntime.intra_op_num_threads": settings.cpu_cores(),
        }
    )
