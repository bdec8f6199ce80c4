from findling.query.nodes import Word
from findling.storage.postings import PostingList
from findling.storage.terms import FieldIndex, TermIndex

class Concept:
    word: Word
    share: float
    frequency: int
    def postings(self, field: FieldIndex) -> PostingList | None: ...
    def forms(self, words: TermIndex) -> list[int]: ...
    def matchers(self, field: FieldIndex, docs: list[int]) -> list[object]: ...
