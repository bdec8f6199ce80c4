"""`check`, `erase-history` and `completion`."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from dataclasses import asdict

from findling.cli.arguments import whole_parser
from findling.cli.location import index_folder
from findling.cli.terminal import ERROR, count, print_json, safe, tell
from findling.library import Library

PATH_ARGUMENTS = {"SOURCE", "FILE", "DIR", "ID", "PATH_OR_URL", "QUERIES", "QRELS"}


def run_check(args: Namespace) -> int:
    with Library(index_folder(args), create=False) as library:
        report = library.check(args.repair)
        sound = report.ok or (args.repair and library.check().ok)
    if args.json:
        print_json({"ok": report.ok} | asdict(report))
    elif report.ok:
        print("The index is sound.")
    else:
        for problem in report.problems:
            print(safe(problem))
        for name in report.set_aside:
            print(f"Set aside: {safe(name)}")
        for id in report.lost:
            print(f"Lost: {safe(id)}")
        if args.repair:
            print(f"Saved {count(report.saved, 'document')}.")
            tell("`findling update` reads again what the sources still have.")
        else:
            tell("`findling check --repair` saves what can be saved.")
    return 0 if sound else ERROR


def run_erase_history(args: Namespace) -> None:
    with Library(index_folder(args), create=False) as library:
        library.index.erase_history()
    tell("The history is erased. `history = false` in findling.toml stops a new one.")


def run_completion(args: Namespace) -> None:
    import shtab

    def mark_paths(parser: ArgumentParser) -> None:
        for action in parser._actions:
            if isinstance(action, _SubParsersAction):
                for command in action.choices.values():
                    mark_paths(command)
            elif action.metavar in PATH_ARGUMENTS:
                vars(action)["complete"] = shtab.FILE

    parser = whole_parser()
    mark_paths(parser)
    print(shtab.complete(parser, args.shell))
