"""The command line. A command's module is imported only when it runs, so a search starts fast."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from findling.cli import terminal
from findling.cli.arguments import COMMANDS, parse
from findling.errors import FindlingError


def main(argv: Sequence[str] | None = None) -> int:
    terminal.prepare()
    name, args = parse(sys.argv[1:] if argv is None else argv)
    try:
        load = _import_for_life if argv is None else import_module
        module = load(f"findling.cli.{COMMANDS[name].module}")
        status: int | None = getattr(module, f"run_{name.replace('-', '_')}")(args)
        sys.stdout.flush()
        if argv is None:
            gc.freeze()  # Or the interpreter would look for cycles on its way out.
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (FindlingError, OSError) as error:
        for line in str(error).splitlines():
            terminal.tell(f"findling: {line}")
        return terminal.ERROR
    except KeyboardInterrupt:
        return terminal.INTERRUPTED
    except Exception:
        sys.excepthook(*sys.exc_info())  # A bug. Python's own status, 1, would say "no hits".
        return terminal.ERROR
    return status or 0


def _import_for_life(name: str) -> ModuleType:
    """Looking for cycles among modules, as they load, is a tenth of a short command."""
    gc.disable()
    module = import_module(name)
    gc.freeze()
    gc.set_threshold(20_000)  # Or it would scan a crawl's open requests over and over.
    gc.enable()
    return module
