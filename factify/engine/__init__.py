"""Runs a model's readers on pairs, and makes the verdicts."""

from pathlib import Path

from factify.engine.base import Engine, Loaded
from factify.engine.comparing import ComparingEngine
from factify.engine.fused import FusedEngine
from factify.hub.model_files import QUICK

__all__ = ["ComparingEngine", "Engine", "FusedEngine", "load_engine"]


def load_engine(folder: Path) -> Engine:
    """Loads every part before it returns, so that no check is answered by half of a model."""
    main = Loaded.from_folder(folder)
    if not main.model.config.compares:
        return FusedEngine(main)
    return ComparingEngine(main, Loaded.from_folder(folder / QUICK) if main.model.config.has_quick else None)
