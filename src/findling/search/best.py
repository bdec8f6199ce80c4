"""The first pass of the default ranking: field-weighted BM25. `lifts` has the second."""

from findling.search.scoring import Weighting
from findling.settings import Settings

RERANKED = 60  # Lifts only raise scores, so these stay ahead of the rest and paging is stable.
STOP_WORD_SHARE = 0.1


def weighting(settings: Settings) -> Weighting:
    """What each field is worth."""
    fields = {
        "content": (1.0, settings.b),
        "title": (settings.title_weight, settings.b),
        # A page with many headings, or many links to it, says no less with each.
        "heading": (settings.heading_weight, 0.0),
        "anchor": (settings.anchor_weight, 0.0),
        "meta": (settings.meta_weight, settings.b),
        "name": (settings.name_weight, settings.b),
    }
    return Weighting("best", settings.k1, settings.b, fields)
