"""The Review tab still imports this from here."""

from factify.report.explanation_view import explanation_view  # noqa: F401
