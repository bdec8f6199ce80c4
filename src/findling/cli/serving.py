"""`serve` and `mcp`."""

from argparse import Namespace

from findling.cli.location import index_folder
from findling.library import Library


def run_serve(args: Namespace) -> None:
    from findling.web.server import serve

    history = False if args.public else None
    with Library(index_folder(args), create=not args.public, history=history) as library:
        serve(
            library,
            host=args.host,
            port=args.port,
            token=args.token,
            public=args.public,
            open_browser=not args.no_browser,
        )


def run_mcp(args: Namespace) -> None:
    from findling import mcp

    with Library(index_folder(args), create=False) as library:
        mcp.run(library)
