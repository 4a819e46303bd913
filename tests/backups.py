"""Constructed review data for a backup, and a way to run its background work in simulated time."""

import hashlib
import io
import random

from PIL import Image

from factify.backup.copier import PAUSE_SECONDS
from factify.review.records import Record
from factify.review.store import new_uid


def picture(seed, side=8):
    """Noise, so that no two are alike and none compresses."""
    data = io.BytesIO()
    Image.frombytes("RGB", (side, side), random.Random(seed).randbytes(3 * side * side)).save(data, "PNG")
    return data.getvalue()


def add_items(store, numbers, side=8, document="It goes on."):
    """Items with two pictures each, as an import leaves them. Returns their ids."""
    records = []
    for number in numbers:
        item = hashlib.sha256(str(number).encode()).hexdigest()[:32]
        body = {"name": str(number), "claim": f"Claim {number}", "document": f"Document {number} begins. {document}"}
        for part in ("claim", "document"):
            body[f"{part}_image"] = store.files.keep_picture(picture(f"{part}{number}", side), ".png")
        guess = {"label": "Refute", "confidence": 1 - 1 / (number + 2), "model": "table", "evidence": []}
        records += [Record(item, "item", item, body=body), Record(new_uid(), "prediction", item, body=guess)]
    store.append(records)
    return [record.uid for record in records if record.kind == "item"]


def decide(store, item, reviewer="ana", note=""):
    body = {"action": "label", "label": "Support_Multimodal", "note": note, "order": "doubt"}
    store.append([Record(uid := new_uid(), "decision", item, reviewer, body)])
    return uid


def pass_time(backup, clock, seconds):
    """Does in turn what the backup's threads would do meanwhile."""
    end = clock() + seconds
    while clock() < end:
        clock.sleep(PAUSE_SECONDS)
        for step in backup.steps():
            step()
