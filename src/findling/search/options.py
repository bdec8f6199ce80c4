"""The ways to order hits and to find them."""

RANKS = ("best", "bm25", "tfidf", "tfidf-augmented", "pagerank", "date")
MODES = ("keyword", "semantic", "hybrid")

# These see title and text as one field, and take every word as typed.
PLAIN_RANKS = frozenset({"bm25", "tfidf", "tfidf-augmented"})
# These order the matches by a stored value.
COLUMN_RANKS = frozenset({"pagerank", "date"})
