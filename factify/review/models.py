"""Retrained models in the store, and the choice among them."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from factify import settings
from factify.errors import InputError
from factify.review.records import Record, new_uid
from factify.review.store import Store, StoreError, peek

log = logging.getLogger("factify")


def keep_model(store: Store, name: str, files: list[Path], comparison: dict[str, Any]) -> None:
    body = {"name": name, "files": [path.relative_to(store.folder).as_posix() for path in files], **comparison}
    store.append([Record(new_uid(), "model", body=body)])


def kept_models(store: Store) -> list[dict[str, Any]]:
    """Newest first."""
    return [record.body for record in reversed(store.records_of_kind("model"))]


def kept_model(store: Store, name: str) -> dict[str, Any]:
    if not (model := next((one for one in kept_models(store) if one["name"] == name), None)):
        raise InputError("That model is not in the store; choose one from the list.")
    return model


def folder_of(store: Store, name: str) -> Path:
    return store.folder / "models" / name


def whole_folder(store: Store, name: str) -> Path:
    """The model's folder, with any file that it lacks fetched from the backup."""
    for file in kept_model(store, name)["files"]:
        if not store.files.path(file).exists() and store.files.read(file) is None:
            raise StoreError(f'The model "{name}" has lost its file "{file}"; switch to another, or retrain.')
    return folder_of(store, name)


def choose(store: Store, name: str, reviewer: str) -> None:
    """An empty name chooses the model that the app was started with."""
    store.append([Record(new_uid(), "choice", reviewer=reviewer, body={"name": name, "instead_of": _configured()})])


def last_choice(store: Store) -> Record | None:
    return _in_force(store.records_of_kind("choice"))


def chosen(store: Store) -> str:
    choice = last_choice(store)
    return choice.body["name"] if choice else ""


def model_in_use(given: str | None = None) -> str | Path | None:
    """What a command gives `Checker.from_pretrained`: its --model, or else the model that Review has switched to.

    It reads this disk alone, and never waits for the backup.
    """
    if given:
        return given
    folder = settings.data_folder()
    try:
        choice = _in_force(peek(folder, "choice"))
        if not choice or not (name := choice.body["name"]):
            return None
        files = [file for model in peek(folder, "model") if model.body["name"] == name for file in model.files]
    except StoreError as error:
        # Checking must work even when review cannot.
        log.warning("Review's choice of model is not followed. %s", error)
        return None
    if files and all((folder / file).exists() for file in files):
        return folder / "models" / name
    log.warning("Review has switched to %s, which is not whole on this disk, so the original model is used.", name)
    return None


def _in_force(choices: Sequence[Record]) -> Record | None:
    """A choice lapses when the app is started with another model."""
    return choices[-1] if choices and choices[-1].body["instead_of"] == _configured() else None


def _configured() -> str:
    return settings.model() or "default"
