"""The choices that narrow, reorder or loosen a search."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from findling.index import Index
from findling.search.results import Results
from findling.web import addresses
from findling.web.inquiry import PERIOD_DAYS, Search, start_of

_SORTS = {"best": "Best match", "date": "Newest", "pagerank": "Most linked"}
_MODES = {"hybrid": "Words and meaning", "keyword": "Words", "semantic": "Meaning"}
_MOST_CHOICES = 50


@dataclass(frozen=True)
class Choice:
    label: str
    url: str
    chosen: bool
    count: int | None = None
    hint: str = ""


def facets(
    index: Index, search: Search, results: Results, *, with_sources: bool
) -> dict[str, list[Choice]]:
    """The lists of choices, by heading. A list with nothing to choose is left out."""

    def without(name: str) -> Results:
        """A filter's counts ignore that filter, so that its other choices stay in view."""
        if not getattr(search, name):
            return results
        changes: dict[str, Any] = {name: "", "page": 1}
        return replace(search, **changes).run(index, 1)

    lists = {
        "Source": _by_label(search, "source", without("source")) if with_sources else [],
        "Type": _by_label(search, "type", without("type")),
        "Date": _by_date(search, without("past")),
    }
    if search.q and results.total:
        lists["Sort"] = _options(search, "rank", _SORTS, search.rank)
    if search.q and index.embedded:
        mode = search.mode or ("hybrid" if search.rank == "best" else "keyword")
        lists["Match by"] = _options(search, "mode", _MODES, mode)
    return {heading: choices for heading, choices in lists.items() if len(choices) > 1}


def ways_on(index: Index, search: Search) -> list[tuple[str, str]]:
    """Looser forms of a search that shows nothing, as labels and addresses."""
    unquoted = " ".join(word.lstrip("+") for word in search.q.replace('"', " ").split())
    loosenings: dict[str, dict[str, Any]] = {
        "Back to the first page": {},
        "Clear the filters": {"type": "", "source": "", "past": ""},
        "Match any of the words": {"q": unquoted},
        "Correct the spelling": {"exact": False},
    }
    first_page = replace(search, page=1)
    ways = []
    for label, changes in loosenings.items():
        looser = replace(first_page, **changes)
        if looser != (first_page if changes else search) and looser.run(index, 1):
            ways.append((label, looser.url()))
    return ways


def _by_label(search: Search, name: Literal["type", "source"], results: Results) -> list[Choice]:
    chosen = getattr(search, name)
    counts = results.counts(name)
    values = [value for value in counts if value][:_MOST_CHOICES]
    if chosen and chosen not in values:
        values.append(chosen)
    label = addresses.short_name if name == "source" else str.upper
    return [
        Choice(f"All {name}s", search.url(**{name: ""}), not chosen, results.total),
        *(
            Choice(label(one), search.url(**{name: one}), one == chosen, counts.get(one, 0), one)
            for one in values
        ),
    ]


def _by_date(search: Search, results: Results) -> list[Choice]:
    choices = [Choice("Any time", search.url(past=""), not search.past, results.total)]
    for period in PERIOD_DAYS:
        count = results.count_since(start_of(period))
        chosen = period == search.past
        if count or chosen:
            choices.append(Choice(f"Past {period}", search.url(past=period), chosen, count))
    return choices


def _options(search: Search, name: str, labels: dict[str, str], chosen: str) -> list[Choice]:
    return [
        Choice(label, search.url(**{name: value}), value == chosen)
        for value, label in labels.items()
    ]
