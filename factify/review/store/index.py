"""Keeps the derived tables of index.sql in step with the records."""

import json
import re
import unicodedata

from factify.review.identity import lookup_keys
from factify.review.item import Item, in_force
from factify.review.store.database import Database

EXCERPT_CHARACTERS = 300
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no space between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def folded(text: str) -> str:
    """Text as search compares it: in no letter case, and with each character of an unspaced script as a word."""
    if text.isascii():
        return text.lower()
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).casefold())


def index_item(database: Database, item: Item) -> None:
    columns = _changing_columns(item)
    settings = ", ".join(f"{name} = :{name}" for name in columns)
    number = database.value(f"UPDATE items SET {settings} WHERE id = :id RETURNING number", id=item.id, **columns)
    if number is None:
        columns |= _fixed_columns(item)
        names, places = ", ".join(columns), ", ".join(f":{name}" for name in columns)
        number = database.value(f"INSERT INTO items ({names}) VALUES ({places}) RETURNING number", **columns)
        text = " ".join(item.content[field] for field in ("name", "claim", "document"))
        database.query("INSERT INTO words (rowid, text) VALUES (?, ?)", number, folded(text))
    elif not any(record.kind == "picture" for record in item.history):
        return
    for key in lookup_keys(item.content):
        database.query("INSERT OR IGNORE INTO lookup VALUES (?, ?)", key, number)


def _fixed_columns(item: Item) -> dict[str, object]:
    return {
        "id": item.id,
        "added_at": item.added_at,
        "name": item.content["name"],
        "folded_name": folded(item.content["name"]),
        "excerpt": item.content["claim"][:EXCERPT_CHARACTERS],
        # Random numbers that are the same on every machine and after a restore.
        "draw": int(item.id[:8], 16) / 16**8,
        "second_draw": int(item.id[8:16], 16) / 16**8,
    }


def _changing_columns(item: Item) -> dict[str, object]:
    now, proposal = item.standing, item.proposal
    first_label = next((one for one in in_force(item.history) if one.body["action"] == "label"), None)
    has_one_opinion = len(now.votes) == 1 and now.status == "done" and not now.settled
    return {
        "proposed": proposal.label,
        "confidence": proposal.confidence,
        "origin": proposal.origin,
        "withheld": proposal.withheld,
        "judged_by": item.prediction.get("model", ""),
        "status": now.status,
        "label": now.label,
        "only_voter": next(iter(now.votes)) if has_one_opinion else "",
        "votes": json.dumps(list(now.votes.values())),
        "skipped_by": json.dumps(now.skipped_by),
        "folded_notes": folded("\n".join(note for one in item.decisions if (note := one.body["note"]))),
        "audited_at": first_label.at if first_label and first_label.body["order"] == "random" else None,
    }
