"""Which index a command works on."""

import os
from argparse import Namespace

from findling.platform import data_folder


def index_folder(args: Namespace) -> str:
    if chosen := args.index or os.environ.get("FINDLING_INDEX"):
        return os.path.expanduser(chosen)
    return os.path.join(data_folder(), "findling")
