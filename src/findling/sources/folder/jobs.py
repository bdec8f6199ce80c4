"""What a worker is asked to read, and what it answers."""

from dataclasses import dataclass, field
from typing import NamedTuple

from findling import links
from findling.extract import Reason
from findling.sources.folder.rules import Rules
from findling.sources.folder.stamps import Resume
from findling.sources.folder.walk import File
from findling.sources.source import Skip


class Job(NamedTuple):
    source: str
    file: File
    rules: Rules
    known: bool
    """The index has an earlier version, which is better than none."""
    resume: Resume | None = None


@dataclass(slots=True)
class Reading:
    """What came of one job."""

    ids: list[str] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    outlinks: links.Outlinks | None = None
    failure: Reason | None = None
    missing: bool = False
    continued: bool = False
    """It went on from an earlier reading, and tells only of what came after."""
    resume: Resume | None = None

    @property
    def paused(self) -> bool:
        return self.resume is not None and self.resume.is_pause
