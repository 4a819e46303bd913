"""The `factify` command, a file a subcommand. Each imports what it needs when it runs, so --help answers at once."""

import argparse
from collections.abc import Sequence

from factify import __version__
from factify.cli import app, batch, check, deploy, parsing, review, sources


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="factify", description="Check a claim against a source that you trust.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (app, check, sources, batch, review, deploy):
        command.register(commands)
    return parsing.run(parser, argv)
