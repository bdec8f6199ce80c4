"""Which sources are there, and how does the index keep up with them?"""

from findling.library.errors import RunError
from findling.library.library import Library
from findling.library.reports import SourceStatus, Status, Why
from findling.sources.progress import Progress, Summary
from findling.sources.source import Kind, Options, Skip, Source, SourceError

__all__ = [
    "Kind",
    "Library",
    "Options",
    "Progress",
    "RunError",
    "Skip",
    "Source",
    "SourceError",
    "SourceStatus",
    "Status",
    "Summary",
    "Why",
]
