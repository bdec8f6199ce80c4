"""Getting the original of a member of an archive or mailbox."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import BinaryIO

from findling.document import Document
from findling.errors import FindlingError
from findling.extract import MEMBER_SEPARATOR, Limits, Reason
from findling.extract.content import digest_of
from findling.extract.isolation import ReaderPool
from findling.extract.unpacking import unpack
from findling.library import Library


class MemberError(FindlingError):
    """A container no longer yields the member that was indexed."""


def container_of(library: Library, id: str) -> str | None:
    """The file from which a source read this member, unless the member holds a private key."""
    if MEMBER_SEPARATOR in id and id in library.index:
        member = library.why(id)
        for separator in re.finditer(MEMBER_SEPARATOR, id):
            if library.local_file(file := id[: separator.start()]):
                shared = set(member.sources) & set(library.why(file).sources)
                return file if shared and member.reason != Reason.PRIVATE_KEY else None
    return None


def file_name(member: Document) -> str:
    """A mailbox's messages have only numbers."""
    return member.name + ".eml" * (member.type == "eml" and member.name.isdigit())


@contextmanager
def unpacked(container: BinaryIO, member: Document, limits: Limits) -> Iterator[BinaryIO]:
    """A private copy. Strangers' files are parsed in a worker here, as they are for indexing."""
    with TemporaryDirectory(prefix="findling-") as folder:
        target, status = os.path.join(folder, "member"), os.fstat(container.fileno())
        try:
            with ReaderPool(1) as pool:
                pool.submit(unpack, container.name, status, member.id, target, limits).result()
        except Exception as error:  # A damaged file can make a reader raise anything.
            raise MemberError(f"id: it cannot be taken out of its container: {error}") from error
        with open(target, "rb") as copy:
            if member.fingerprint not in (0, digest_of(copy, os.path.getsize(target))):
                raise MemberError("id: its container has changed since it was indexed.")
            copy.seek(0)
            yield copy
