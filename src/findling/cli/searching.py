"""`findling search`. It imports the engine and next to nothing else."""

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from findling.cli.hits import print_results
from findling.cli.location import index_folder
from findling.cli.terminal import NO_HITS, count, tell
from findling.errors import UsageError
from findling.index import Index


def run_search(args: Namespace) -> int:
    if not args.query and not sys.stdin.isatty():
        raise UsageError("What should I search for? For example: findling search tax return")
    with Index(index_folder(args), create=False) as index:
        if args.query:
            return _answer(index, " ".join(args.query), args)
        _converse(index, args)
        return 0


def _answer(index: Index, query: str, args: Namespace) -> int:
    results = index.search(
        query,
        args.limit,
        offset=args.offset,
        rank=args.rank,
        mode=args.mode,
        correct=not args.exact,
        expand=args.expand,
    )
    if results.corrected and not args.json:
        tell(f"Showing results for: {results.corrected}  (--exact searches what you typed)")
    if args.html:
        from findling.web.page import render_page

        Path(args.html).write_text(render_page(results), "utf-8", "replace")
        tell(f"Wrote {count(len(results), 'hit')} to {args.html}")
    if args.json or args.paths or args.null:
        print_results(results, args)
    elif not args.html:
        print_results(results, args, args.offset)
        sys.stdout.flush()
        tell(_tally(index, len(results), results.total, args.offset))
    return 0 if results or results.total else NO_HITS


def _tally(index: Index, shown: int, total: int, offset: int) -> str:
    if not total:
        return "No hits." if len(index) else "The index is empty. To begin: findling add FOLDER"
    if shown in (0, total):
        return f"{count(total, 'hit')}."
    return f"Hits {offset + 1:,} to {offset + shown:,} of {total:,}."


def _converse(index: Index, args: Namespace) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401  It gives `input` editing and history, where it exists.
    tell("Type a query, or an empty line to end.")
    with suppress(EOFError):
        while query := input("search> ").strip():
            try:
                _answer(index, query, args)
            except UsageError as error:
                tell(str(error))
