"""Moved to factify.review.backup."""

from factify.review.backup import ReviewBackup as Backup
from factify.review.backup import backed_up_store

__all__ = ["Backup", "backed_up_store"]
