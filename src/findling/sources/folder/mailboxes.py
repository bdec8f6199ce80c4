"""Tells a mailbox that has only gained messages, so that just those need be read."""

from contextlib import suppress
from typing import IO

from findling.extract import Bookmark
from findling.extract.content import digest_of
from findling.platform import open_without_waiting
from findling.sources.folder.stamps import Resume
from findling.sources.folder.walk import File, look_at


def seal(file: File, end: Bookmark) -> Resume | None:
    """Note what was read, unless the file has changed since the reading began."""
    with suppress(OSError), _open(file) as stream:
        digest = digest_of(stream, file.size)
        if look_at(file.name) == file:
            return Resume(end, file.size, digest)
    return None


def has_only_grown(file: File, sealed: Resume) -> bool:
    from findling.extract.mail import is_between_messages

    with suppress(OSError), _open(file) as stream:
        if is_between_messages(stream, sealed.size):
            return digest_of(stream, sealed.size) == sealed.digest
    return False


def _open(file: File) -> IO[bytes]:
    return open(file.name, "rb", opener=open_without_waiting)
