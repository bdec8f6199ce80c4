"""A search as the address of a results page states it."""

from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime, time, timedelta
from typing import Any, Literal

from findling.index import Index
from findling.query.parser import quote
from findling.search.results import Results
from findling.web import addresses

Period = Literal["", "week", "month", "year"]

PAGE_SIZE = 10
PERIOD_DAYS = {"week": 7, "month": 30, "year": 365}


@dataclass(frozen=True)
class Search:
    q: str = ""
    type: str = ""
    source: str = ""
    past: Period = ""
    rank: str = "best"
    mode: str = ""
    exact: bool = False
    page: int = 1

    @property
    def filters(self) -> str:
        """The chosen filters in the query language."""
        values = {"type": self.type, "source": self.source}
        filters = [f"{name}:{quote(value)} " for name, value in values.items() if value]
        if self.past:
            filters.append(f"after:{start_of(self.past):%Y-%m-%d} ")
        return "".join(filters)

    @property
    def _brackets(self) -> tuple[str, str]:
        """What goes around the typed query. Filters come first, safe from an unclosed quote."""
        if self.filters and "OR" in self.q:  # Or they might hold for its first side alone.
            return self.filters + "(", ")"
        return self.filters, ""

    def as_typed(self, corrected: str) -> str:
        """A correction, without what `run` put around the query."""
        before, after = self._brackets
        return corrected.removeprefix(before).removesuffix(after)

    def run(self, index: Index, limit: int = PAGE_SIZE) -> Results:
        offset = (self.page - 1) * PAGE_SIZE
        if not self.q and not self.filters:  # Only counted, to show what a filter leaves out.
            return index.newest(limit=limit, offset=offset)
        return index.search(
            self.q.join(self._brackets),
            limit,
            offset=offset,
            rank=self.rank if self.q else "date",
            mode=self.mode or None,
            correct=not self.exact,
        )

    def url(self, **changes: Any) -> str:
        """The address of this search with some changes, at its first page unless told otherwise."""
        changes.setdefault("page", 1)
        return addresses.url("/search", **replace(self, **changes)._stated())

    def carried(self) -> dict[str, object]:
        """What stays in force when other words are typed."""
        return replace(self, q="", exact=False, page=1)._stated()

    def _stated(self) -> dict[str, object]:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}


def start_of(period: str) -> datetime:
    day = datetime.now(UTC).date() - timedelta(days=PERIOD_DAYS[period])
    return datetime.combine(day, time(), UTC)
