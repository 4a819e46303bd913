"""A page's lines, boxes and pictures, which tell a table from prose, a struck word from a current one, and a scan."""

import ctypes
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

from factify.inputs.documents.pdf.shapes import Drawings, Rule

# A map or a chart can have far more, and none of them is a table's rule.
MOST_OBJECTS = 30_000
MOST_SEGMENTS = 400
MOST_RULES = 600
DEEPEST_FORM = 6
THICKEST_RULE = 2.5

Point = tuple[float, float]
Area = tuple[float, float, float, float]


def struck_areas(page: PdfPage) -> list[Area]:
    """What a reviewer has struck out. Such a mark need not come with a drawing of itself."""
    areas, corners = [], pdfium.FS_QUADPOINTSF()
    for number in range(pdfium.FPDFPage_GetAnnotCount(page)):
        mark = pdfium.FPDFPage_GetAnnot(page, number)
        if pdfium.FPDFAnnot_GetSubtype(mark) == pdfium.FPDF_ANNOT_STRIKEOUT:
            for line in range(pdfium.FPDFAnnot_CountAttachmentPoints(mark)):
                pdfium.FPDFAnnot_GetAttachmentPoints(mark, line, corners)
                across, up = (corners.x1, corners.x2, corners.x3), (corners.y1, corners.y2, corners.y3)
                areas.append((min(across), min(up), max(across), max(up)))
        pdfium.FPDFPage_CloseAnnot(mark)
    return areas


def drawings_of(page: PdfPage, turn: PdfMatrix, struck: Sequence[Area]) -> Drawings:
    """`turn` takes the page's own coordinates to those in which it is read."""
    found = Drawings()
    objects = (pdfium.FPDFPage_GetObject(page, n) for n in range(pdfium.FPDFPage_CountObjects(page)))
    for drawn, kind, placing in islice(_unnested(objects, turn, 0), MOST_OBJECTS):
        if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            left, top, right, bottom = _bounds(drawn, placing)
            found.picture_area += (right - left) * (bottom - top)
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            _add_path(found, drawn, placing)
    for left, top, right, bottom in (turn.on_rect(*area) for area in struck):
        found.level.append(Rule((top + bottom) / 2, left, right))
    found.level, found.upright = _merged(found.level), _merged(found.upright)
    return found


def _unnested(objects: Iterator[Any], placing: PdfMatrix, depth: int) -> Iterator[tuple[Any, int, PdfMatrix]]:
    for drawn in objects:
        kind = pdfium.FPDFPageObj_GetType(drawn)
        yield drawn, kind, placing
        if kind == pdfium.FPDF_PAGEOBJ_FORM and depth < DEEPEST_FORM:
            inside = (pdfium.FPDFFormObj_GetObject(drawn, n) for n in range(pdfium.FPDFFormObj_CountObjects(drawn)))
            yield from _unnested(inside, _matrix(drawn).multiply(placing), depth + 1)


def _add_path(found: Drawings, path: Any, placing: PdfMatrix) -> None:
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, filled, stroked)
    count = pdfium.FPDFPath_CountSegments(path)
    if stroked.value and count <= MOST_SEGMENTS:
        for start, end in _straight_segments(path, count, _matrix(path).multiply(placing)):
            (left, right), (top, bottom) = sorted((start[0], end[0])), sorted((start[1], end[1]))
            _add_rule(found, left, top, right, bottom)
    if filled.value:
        box = _bounds(path, placing)
        found.curves += count // 8
        if not _add_rule(found, *box) and count <= 6 and _is_dark(path) and len(found.dark_boxes) < MOST_RULES:
            found.dark_boxes.append(box)


def _add_rule(found: Drawings, left: float, top: float, right: float, bottom: float) -> bool:
    width, height = right - left, bottom - top
    if height <= THICKEST_RULE < width:
        found.level.append(Rule((top + bottom) / 2, left, right))
    elif width <= THICKEST_RULE < height:
        found.upright.append(Rule((left + right) / 2, top, bottom))
    return min(width, height) <= THICKEST_RULE


def _straight_segments(path: Any, count: int, placing: PdfMatrix) -> Iterator[tuple[Point, Point]]:
    x, y = ctypes.c_float(), ctypes.c_float()
    points = []
    for number in range(count):
        segment = pdfium.FPDFPath_GetPathSegment(path, number)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((placing.on_point(x.value, y.value), pdfium.FPDFPathSegment_GetType(segment)))
    return ((start, end) for (start, _), (end, kind) in pairwise(points) if kind == pdfium.FPDF_SEGMENT_LINETO)


def _merged(rules: list[Rule]) -> list[Rule]:
    """Joins the pieces of a line that is drawn a cell or a word at a time, and keeps the longest lines."""
    merged: list[Rule] = []
    for rule in sorted(Rule(round(rule.at * 2) / 2, rule.start, rule.end) for rule in rules):
        if merged and merged[-1].at == rule.at and rule.start <= merged[-1].end + THICKEST_RULE:
            merged[-1] = merged[-1]._replace(end=max(rule.end, merged[-1].end))
        else:
            merged.append(rule)
    return sorted(sorted(merged, key=lambda rule: rule.start - rule.end)[:MOST_RULES])


def _bounds(drawn: Any, placing: PdfMatrix) -> Area:
    sides = [ctypes.c_float() for _ in range(4)]
    pdfium.FPDFPageObj_GetBounds(drawn, *sides)
    left, top, right, bottom = placing.on_rect(*(side.value for side in sides))
    return left, top, right, bottom


def _matrix(drawn: Any) -> PdfMatrix:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(drawn, matrix)
    return PdfMatrix.from_raw(matrix)


def _is_dark(path: Any) -> bool:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    pdfium.FPDFPageObj_GetFillColor(path, red, green, blue, alpha)
    return max(red.value, green.value, blue.value) < 40 and alpha.value > 240
