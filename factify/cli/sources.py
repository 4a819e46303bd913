"""`factify sources`."""

import json
from typing import Any

from factify.cli import parsing
from factify.errors import InputError


def register(commands: Any) -> None:
    summary = "Add to, search, list or remove from the library of trusted sources."
    sources = commands.add_parser("sources", help=summary, description=summary).add_subparsers(
        required=True, metavar="ACTION"
    )
    add = parsing.add(sources, "add", _add, "Add files, folders, zips, tables, ClaimReview feeds or links.")
    add.add_argument("what", nargs="+", metavar="PATH_OR_LINK")
    kind = add.add_mutually_exclusive_group()
    kind.add_argument("--fact-checks", action="store_const", const=True, help="they are earlier fact-checks")
    kind.add_argument("--ordinary", action="store_const", const=False, dest="fact_checks", help="they are not")
    parsing.add_encoding_option(add)
    search = parsing.add(sources, "search", _search, "Find the sources on a claim, a picture or both.")
    search.add_argument("words", nargs="*", metavar="CLAIM")
    search.add_argument("--claim", metavar="TEXT", help="the same as CLAIM")
    search.add_argument("--claim-image", metavar="FILE", help="alone, it finds the sources that hold the same photo")
    search.add_argument("--top", type=int, default=5, metavar="N", help="how many to show (default: 5)")
    listing = parsing.add(sources, "list", _list, "List every source, with its id.")
    for command in (search, listing):
        command.add_argument("--json", action="store_true", help="print a JSON array")
    remove = parsing.add(sources, "remove", _remove, "Remove sources from the library and from its backup.")
    remove.add_argument("ids", nargs="+", metavar="ID", help="a source's id, path or link")


def _add(arguments: Any) -> None:
    from tqdm import tqdm

    from factify.sources.shelf import backed_up_library

    with backed_up_library() as (library, _), tqdm(desc="Adding", unit=" sources", leave=False, disable=None) as bar:
        for report in library.adding(arguments.what, fact_checks=arguments.fact_checks, encoding=arguments.encoding):
            bar.update(report.done - bar.n)
    print(report)
    if len(report.problems) == report.done:
        raise InputError("Nothing could be added.")


def _search(arguments: Any) -> None:
    from factify.sources.shelf import backed_up_library
    from factify.weighing import was_checked_in
    from factify.wording import printable

    claim = arguments.claim or " ".join(arguments.words)
    if not claim.strip() and not arguments.claim_image:
        raise InputError("There is nothing to search for; give a claim, or a picture with --claim-image.")
    with backed_up_library() as (library, _):
        if not len(library):
            raise InputError("The library is empty; fill it with `factify sources add`.")
        hits = library.search(claim, arguments.claim_image, arguments.top)
    if arguments.json:
        print(json.dumps([hit.to_dict() | {"checked_before": was_checked_in(hit)} for hit in hits]))
        return
    for rank, hit in enumerate(hits, 1):
        print(f"{rank}. {'Checked before: ' * was_checked_in(hit)}{hit}")
        for line in filter(None, (hit.passage, hit.url if hit.url != hit.id else "")):
            print(f"   {printable(line)}")
    if not hits:
        print("No source matches." if claim.strip() else "No source holds this photo.")


def _list(arguments: Any) -> None:
    from factify.sources.shelf import backed_up_library

    with backed_up_library() as (library, _):
        if arguments.json:
            print(json.dumps([source.to_dict() for source in library]))
            return
        for source in library:
            print(source)
        print(f"{len(library):,} source{'s' * (len(library) != 1)} in {library.folder}.")


def _remove(arguments: Any) -> None:
    from factify.sources.shelf import backed_up_library

    with backed_up_library() as (library, _):
        count = library.remove(*arguments.ids)
    print(f"{count:,} source{'s' * (count != 1)} removed.")
