"""`factify deploy`."""

import argparse
import getpass
import os
from dataclasses import replace
from typing import Any

from factify.cli import parsing
from factify.errors import InputError


def register(commands: Any) -> None:
    deploy = parsing.add(
        commands, "deploy", _deploy, "Make or update a Space. Settings that you leave out stay as they are."
    )
    deploy.add_argument("space", metavar="USER/SPACE")
    deploy.add_argument("--model", metavar="HUB_ID", help="the model that the Space loads")
    deploy.add_argument("--reviewers", metavar="NAMES", help="Hugging Face names, separated by commas")
    deploy.add_argument(
        "--space-token",
        action="store_true",
        help="give the Space a token, from FACTIFY_SPACE_TOKEN or a prompt, and a private bucket for the backup",
    )
    deploy.add_argument("--hardware", choices=("zero-gpu", "cpu"), help="default for a new Space: zero-gpu")
    deploy.add_argument(
        "--public",
        action="store_true",
        help="let anyone open it and check claims (default: only its owner, or an organisation's members)",
    )
    deploy.add_argument(
        "--open-library",
        action=argparse.BooleanOptionalAction,
        help="let visitors who are not reviewers search the library of sources, and read what they find",
    )
    deploy.add_argument("--dry-run", action="store_true", help="show the plan and send nothing")


def _deploy(arguments: Any) -> None:
    from factify.hub.deploy import Deployment, deploy

    plan = Deployment(
        arguments.space,
        arguments.public,
        arguments.hardware,
        arguments.model,
        arguments.reviewers,
        open_library=arguments.open_library,
    )
    if arguments.space_token:
        # Never an argument, which other users of the machine and the shell's history could read.
        token = os.environ.get("FACTIFY_SPACE_TOKEN") or ("unused" if arguments.dry_run else _ask_for_token())
        plan = replace(plan, space_token=token)
    print(deploy(plan, arguments.dry_run))


def _ask_for_token() -> str:
    try:
        token = getpass.getpass("A Hugging Face token for the Space, which may write to its bucket: ").strip()
    except EOFError:
        token = ""
    if not token:
        raise InputError("No token was given for the Space; type one, or set FACTIFY_SPACE_TOKEN.")
    return token
