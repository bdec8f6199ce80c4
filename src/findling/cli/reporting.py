"""The commands that only look. Those that need no sources spare importing the library."""

from __future__ import annotations

from argparse import Namespace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from findling.cli.hits import print_results
from findling.cli.location import index_folder
from findling.cli.skips import EXAMPLES, print_skips, skips_as_json
from findling.cli.terminal import (
    BOLD,
    DIM,
    GREEN,
    RED,
    YELLOW,
    Style,
    count,
    print_id,
    print_json,
    safe,
    tell,
)
from findling.errors import UsageError
from findling.index import Index

if TYPE_CHECKING:
    from findling.library import Library, SourceStatus, Why


def run_status(args: Namespace) -> None:
    with _open(args) as library:
        status = library.status()
        if args.json:
            print_json(status.to_json() | {"skips": skips_as_json(library, ())})
            return
        style = Style()
        size = f"{status.bytes / 1e6:,.1f} MB in {count(status.segments, 'segment')}"
        print(f"{style(count(status.documents, 'document'), BOLD)}, {size}, at {safe(status.path)}")
        if status.types:
            kinds = sorted(status.types.items(), key=lambda pair: -pair[1])[:10]
            print(safe(", ".join(f"{number:,} {name or 'untyped'}" for name, number in kinds)))
        print(f"Search by meaning is {'on' if status.embedded else 'off'}.")
        print("Sources:" if status.sources else "No sources. To begin: findling add FOLDER")
        for source in status.sources:
            _print_source(source, style)
        print_skips(library, (), status.skipped, None if args.skipped else EXAMPLES)


def _print_source(source: SourceStatus, style: Style) -> None:
    facts = [source.kind.value, count(source.documents, "document")]
    if source.offline:
        facts.append(f"{source.offline:,} offline")
    if source.skipped:
        facts.append(f"{sum(source.skipped.values()):,} skipped")
    facts.append(f"updated {_local(source.updated)}" if source.updated else "not yet complete")
    print(f"  {style.link(source.location)}\n    {', '.join(facts)}")
    if options := source.options.given():
        print("    " + style(", ".join(f"{key} = {value}" for key, value in options.items()), DIM))
    if source.error:
        print("    " + style(f"Cannot be read: {source.error}", RED))


def run_list(args: Namespace) -> None:
    with _open(args) as library:
        results = library.documents(args.source, args.limit, args.offset)
    style = Style()
    if args.json:
        print_json(results.to_json())
        return
    for hit in results:
        if args.paths or args.null:
            print_id(hit.id, args.null)
        else:
            date = f"{hit.date:%Y-%m-%d}" if hit.date else " " * 10
            offline = style("  offline", YELLOW) if hit.offline else ""
            print(f"{style(date, DIM)}  {style.link(hit.id)}  {safe(hit.title)}{offline}")


def run_related(args: Namespace) -> None:
    with _open_index(args) as index:
        results = index.related(_indexed_id(index, args.id), args.limit)
    print_results(results, args)
    if not results and not args.json:
        tell("Nothing is related to it.")


def _indexed_id(index: Index, name: str) -> str:
    if name in index:
        return name
    from findling.library.why import identify

    if (id := identify(index, name)) not in index:
        raise UsageError(f"{name} is not in the index. `findling why` can tell the reason.")
    return id


def run_why(args: Namespace) -> None:
    with _open(args) as library:
        why = library.why(args.id, " ".join(args.query) or None, args.rank)
    if args.json:
        print_json(why.to_json())
        return
    style = Style()
    print(style.link(why.id))
    print(style(_verdict(why), GREEN if why.indexed else YELLOW))
    for source in why.sources:
        print(f"Held by {style.link(source)}")
    if score := why.explanation:
        print(f"Score {score.score:.4f}" if score.matches else "It does not match the query.")
        for label, part in score.parts.items():
            print(f"{part:>+12.4f}  {safe(label)}")


def _verdict(why: Why) -> str:
    detail = f" ({why.detail})" if why.detail else ""
    if why.reason == "indexed":
        return f"Indexed{detail}."
    if why.indexed:
        return f"Indexed in part, or as it was before: {why.reason}{detail}."
    state = "Found by its name only" if why.found_by_name else "Not indexed"
    return f"{state}: {why.reason}{detail}."


def run_terms(args: Namespace) -> None:
    with _open_index(args) as index:
        report = index.terms(args.word)
    if args.json:
        print_json(report._asdict())
        return
    style = Style()
    print(f"{style(report.word, BOLD)} is in {count(len(report.counts), 'document')}.")
    if report.counts:
        print(f"Forms: {safe(', '.join(report.forms))}\nidf: {report.idf:.4f}")
    for id, number in sorted(report.counts.items(), key=lambda pair: -pair[1]):
        print(f"{number:>8,}  {style.link(id)}")


def run_links(args: Namespace) -> None:
    with _open(args) as library:
        ranking = library.links(args.damping, args.iterations, args.tolerance)
        pages = ranking.pages(args.limit)
        if args.json:
            ranks = [{"id": id, "rank": rank} for id, rank in pages]
            print_json({"iterations": ranking.iterations, "pages": ranks})
            return
        style = Style()
        for id, rank in pages:
            print(f"{rank:>10.4f}  {style.link(id)}")
    tell(f"{count(len(ranking), 'linked page')}, ranked in {count(ranking.iterations, 'round')}.")


def run_evaluate(args: Namespace) -> None:
    from findling.evaluation import evaluate

    with _open_index(args) as index:
        files = Path(args.queries), Path(args.qrels)
        metrics = evaluate(index, *files, rank=args.rank, mode=args.mode)
    if args.json:
        print_json(metrics)
    else:
        for name, value in metrics.items():
            print(f"{name:<12}{value:.4f}")


def _open(args: Namespace) -> Library:
    from findling.library import Library

    return Library(index_folder(args), create=False)


def _open_index(args: Namespace) -> Index:
    return Index(index_folder(args), create=False)


def _local(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
