"""Every call that differs between operating systems."""

import os
import sys
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import Popen


def core_count() -> int:
    """How many cores this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def sync_folder(path: str | PathLike[str]) -> None:
    """Make the folder's entries durable. Windows cannot open a folder, and journals them itself."""
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def open_without_waiting(path: str | PathLike[str], flags: int) -> int:
    """An `opener` for `open` that returns at once even if the path has become a named pipe."""
    if sys.platform != "win32":
        flags |= os.O_NONBLOCK
    return os.open(path, flags)


def start_shielded(command: list[str], **options: Any) -> "Popen[bytes]":
    """Start a process that Ctrl-C in the terminal does not reach: its parent decides its end."""
    import subprocess

    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options["start_new_session"] = True
    return subprocess.Popen(command, **options)


def allow_many_open_files(count: int = 10_240) -> None:
    """Raise the soft limit, which is 256 on macOS. The default is the most that macOS grants."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:  # No limit is a negative number on Linux.
            wanted = count if hard < 0 else min(count, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def mount_points() -> set[str]:
    """Every folder at which a file system is now mounted, network and bind mounts included."""
    if sys.platform == "linux":  # Importing psutil would add a tenth to an idle update.
        with open("/proc/self/mounts", "rb") as table:
            points = [line.split(b" ")[1] for line in table]
        # Spaces, line ends and backslashes are written in octal.
        return {os.fsdecode(one.decode("unicode_escape").encode("latin-1")) for one in points}
    import psutil

    return {partition.mountpoint for partition in psutil.disk_partitions(all=True)}


def data_folder() -> str:
    """Where the system keeps a user's data. Asking platformdirs would slow a search by a fifth."""
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")
    if os.path.isabs(chosen := os.environ.get("XDG_DATA_HOME", "")):
        return chosen
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return os.path.expanduser(f"~/{usual}")
