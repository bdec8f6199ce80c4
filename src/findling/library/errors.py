"""The error of a run that did part of its work."""

from findling.sources.progress import Summary
from findling.sources.source import SourceError


class RunError(SourceError):
    """A named source could not be read at all. The others were indexed, as `summary` tells."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        errors = self.summary.errors.items()
        return "\n".join(f"Cannot read {location}: {cause}" for location, cause in errors)
