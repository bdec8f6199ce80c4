"""The commands that change what the index holds, and `export`."""

import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from findling.cli.location import index_folder
from findling.cli.progress import show_progress, stop_on_signal
from findling.cli.skips import print_skips, skips_as_json
from findling.cli.terminal import ERROR, INTERRUPTED, count, print_json, safe, tell
from findling.errors import UsageError
from findling.library import Kind, Library, Options, RunError, Summary
from findling.sources.source import LOCAL_KINDS


def run_add(args: Namespace) -> int:
    if not args.sources and not args.feeds:
        raise UsageError("What should I add? For example: findling add ~/Documents")
    with _open(args, create=True) as library:
        work = partial(library.add, *args.sources, feed_lists=args.feeds, **_options(args))
        return _run(library, args, work)


def run_import(args: Namespace) -> int:
    with _open(args, create=True) as library:
        return _run(library, args, partial(library.import_records, args.file, **_options(args)))


def run_update(args: Namespace) -> int:
    with _open(args) as library:
        update = partial(library.update, *args.sources, rebuild=args.rebuild)
        if not args.watch:
            return _run(library, args, update)
        if _run(library, args, partial(update, kinds=LOCAL_KINDS)) == INTERRUPTED:
            return INTERRUPTED
        tell("Watching for changes. Ctrl-C ends it.")
        return _watch(library, args, partial(update, kinds=set(Kind) - set(LOCAL_KINDS)))


def _watch(library: Library, args: Namespace, update_others: Callable[..., Summary]) -> int:
    """A crawl may take hours, and a saved file must not wait for it."""
    from concurrent.futures import ThreadPoolExecutor

    report = partial(_print_change, args)

    def update_and_report() -> None:
        try:
            report(update_others(stop=stop))
        except RunError as error:
            report(error.summary)

    with stop_on_signal() as stop, ThreadPoolExecutor(1) as background:
        others = background.submit(update_and_report)
        try:
            library.watch(*args.sources, stop=stop, report=report)
        finally:
            stop.set()
    others.result()
    return 0


def run_remove(args: Namespace) -> int:
    with _open(args) as library, stop_on_signal() as stop, show_progress() as progress:
        summary = library.remove(*args.sources, progress=progress, stop=stop)
    if args.json:
        print_json(vars(summary))
    else:
        sources = count(len(summary.sources), "source")
        print(f"Removed {sources} and {count(summary.removed, 'document')}.")
    if summary.stopped:
        tell("Stopped. Give the same command again to remove the rest.")
    return INTERRUPTED if summary.stopped else 0


def run_embed(args: Namespace) -> int:
    with _open(args) as library, stop_on_signal() as stop, show_progress() as progress:
        embedded = library.embed(progress=progress, stop=stop)
    if stop.is_set():
        tell("Stopped. `findling embed` goes on from here.")
        return INTERRUPTED
    _print_count(args, "embedded", embedded)
    return 0


def run_export(args: Namespace) -> None:
    with _open(args) as library:
        _print_count(args, "exported", library.export_records(args.file))


def _open(args: Namespace, create: bool = False) -> Library:
    settings = {key: getattr(args, key, None) for key in ("jobs", "cluster", "model")}
    return Library(index_folder(args), create=create, **settings)


def _options(args: Namespace) -> dict[str, Any]:
    return {key: value for key, value in vars(args).items() if key in vars(Options())}


def _run(library: Library, args: Namespace, work: Callable[..., Summary]) -> int:
    started = time.monotonic()
    status = 0
    try:
        with stop_on_signal() as stop, show_progress() as progress:
            summary = work(progress=progress, stop=stop)
    except RunError as error:
        summary, status = error.summary, ERROR
    if args.json:
        skips = skips_as_json(library, summary.sources) if summary.sources else []
        print_json(vars(summary) | {"documents": len(library), "skips": skips})
    elif summary.sources:
        print(f"{_tally(summary)} in {time.monotonic() - started:.1f} s.")
        print_skips(library, summary.sources, summary.skipped)
    elif not library.sources() and not status:
        tell("There is no source to update. To begin: findling add FOLDER")
    elif not status and not summary.stopped and not getattr(args, "watch", False):
        tell("Nothing to update. An import is read again only if you name it.")
    _tell_errors(summary)
    if summary.stopped:
        tell("Stopped. What was read is searchable, and `findling update` goes on from there.")
        return INTERRUPTED
    return status


def _tally(summary: Summary) -> str:
    others = {name: getattr(summary, name) for name in ("removed", "unchanged", "offline")}
    rest = ", ".join(f"{number:,} {name}" for name, number in others.items() if number)
    return f"Indexed {count(summary.indexed, 'document')}" + (f" ({rest})" if rest else "")


def _tell_errors(summary: Summary) -> None:
    for location, cause in summary.errors.items():
        tell(f"findling: Cannot read {location}: {cause}")


def _print_change(args: Namespace, summary: Summary) -> None:
    if summary.indexed or summary.removed or summary.errors:
        if args.json:
            print_json(vars(summary))
        else:
            sources = safe(", ".join(summary.sources))
            print(f"{time.strftime('%X')}  {_tally(summary)}: {sources}", flush=True)
        _tell_errors(summary)


def _print_count(args: Namespace, verb: str, number: int) -> None:
    if args.json:
        print_json({verb: number})
    else:
        print(f"{verb.capitalize()} {count(number, 'document')}.")
