"""Retrained models in the store, and the choice among them."""

import logging
from pathlib import Path
from typing import Any

from factify import settings
from factify.review.records import Record
from factify.review.store import Store, StoreError, last_choice_in, new_uid

log = logging.getLogger("factify")


def keep_model(store: Store, name: str, files: list[Path], comparison: dict[str, Any]) -> None:
    body = {"name": name, "files": [path.relative_to(store.folder).as_posix() for path in files], **comparison}
    store.append([Record(new_uid(), "model", body=body)])


def kept_models(store: Store) -> list[dict[str, Any]]:
    """Newest first."""
    return [record.body for record in store.records("kind = 'model' ORDER BY at DESC")]


def folder_of(store: Store, name: str) -> Path:
    return store.folder / "models" / name


def choose(store: Store, name: str, reviewer: str) -> None:
    """An empty name chooses the model that the app was started with."""
    store.append([Record(new_uid(), "choice", reviewer=reviewer, body={"name": name, "instead_of": _configured()})])


def chosen(store: Store) -> str:
    """A choice lapses when the app is started with another model."""
    last = store.records("kind = 'choice' ORDER BY at DESC LIMIT 1")
    return last[0].body["name"] if last and last[0].body["instead_of"] == _configured() else ""


def chosen_model(store: Store) -> Path | None:
    """What to give `Checker.from_pretrained`."""
    return folder_of(store, name) if (name := chosen(store)) else None


def model_in_use(given: str | None = None) -> str | Path | None:
    """What a command gives `Checker.from_pretrained`: its --model, or else the model that Review has switched to."""
    if given:
        return given
    folder = settings.data_folder()
    try:
        choice = last_choice_in(folder)
    except StoreError as error:
        # Checking must work even when review cannot.
        log.warning("Review's choice of model is not followed. %s", error)
        return None
    if not choice or not choice.body["name"] or choice.body["instead_of"] != _configured():
        return None
    return folder / "models" / choice.body["name"]


def _configured() -> str:
    return settings.model() or "default"
