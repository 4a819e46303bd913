"""`factify app`."""

import os
from typing import Any

from factify.cli import parsing


def register(commands: Any) -> None:
    app = parsing.add(commands, "app", _app, "Start the app.")
    app.add_argument("--open", action="store_true", help="open it in the browser")
    parsing.add_model_option(app)


def _app(arguments: Any) -> None:
    if arguments.model:
        os.environ["FACTIFY_MODEL"] = arguments.model
    from factify.ui.app import main as serve

    serve(arguments.open)
