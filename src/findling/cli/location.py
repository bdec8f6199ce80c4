"""Which index a command works on."""

import os
from argparse import Namespace


def index_folder(args: Namespace) -> str:
    if chosen := args.index or os.environ.get("FINDLING_INDEX"):
        return os.path.expanduser(chosen)
    import platformdirs

    return platformdirs.user_data_dir("findling", appauthor=False)
