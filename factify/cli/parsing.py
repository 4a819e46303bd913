"""What the two command lines share: errors as one sentence, and an exit code."""

import argparse
import atexit
import gc
import io
import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from factify.checker import Checker
from factify.errors import FactifyError
from factify.inputs.tables.layout import Layout


def run(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks Hindi must not lose the verdict.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except KeyboardInterrupt:
        return 130
    except (FactifyError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def load_checker(model: str | Path | None) -> Checker:
    """Loading a model makes millions of lasting objects. Scanning them again and again is slow."""
    gc.disable()
    try:
        return Checker.from_pretrained(model)
    finally:
        gc.freeze()
        gc.enable()
        # Triton, which PyTorch loads on Linux, prints pages about leaks if its objects are never collected.
        atexit.register(gc.unfreeze)


def load_chosen_checker(model: str | None) -> Checker:
    """The model of --model or, without one, the model that the app uses. Its name goes to stderr."""
    from factify.review.models import model_in_use

    checker = load_checker(model_in_use(model))
    print(f"Model: {checker.name}", file=sys.stderr)
    return checker


def add(commands: Any, name: str, action: Callable[[Any], None], summary: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=action)
    return parser


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help='"default", "quick", a folder or a Hub id; FACTIFY_MODEL sets it too')


def add_encoding_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="NAME", help="of a text file that is not Unicode, such as cp1250")


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """The options that `table_layout` reads."""
    add_encoding_option(parser)
    repeated: dict[str, Any] = {"type": _mapping, "action": "extend", "default": []}
    parser.add_argument(
        "--columns", metavar="OURS=YOURS,...", help="such as claim=hypothesis,document=premise", **repeated
    )
    parser.add_argument(
        "--labels", metavar="YOURS=OURS,...", help="such as entailment=support,neutral=insufficient", **repeated
    )


def table_layout(arguments: argparse.Namespace) -> Layout:
    return Layout(arguments.encoding, dict(arguments.columns), dict(arguments.labels))


def _mapping(text: str) -> list[tuple[str, str]]:
    parts = [part.partition("=") for part in text.split(",")]
    if not all(key.strip() and equals for key, equals, _ in parts):
        raise argparse.ArgumentTypeError(f'"{text}" is not of the form NAME=NAME,NAME=NAME')
    return [(key.strip(), value.strip()) for key, _, value in parts]
