"""What an index knows of words: their stems, their synonyms, and which are stop words."""

from collections.abc import Sequence
from functools import cached_property

from findling.analysis.stemming import stemmers
from findling.analysis.tokenizer import tokenize
from findling.query.nodes import Word
from findling.query.parser import parse
from findling.settings import Settings


class Language:
    def __init__(self, languages: Sequence[str], settings: Settings) -> None:
        self.stemmers = [stemmer.stemWord for stemmer in stemmers(languages)]
        self._languages, self._settings = languages, settings
        self.synonyms: dict[object, list[Word]] = {}
        for group in settings.synonyms:
            # Joined by hyphens, the words of one entry must stand together.
            words = [word for entry in group for word in parse("-".join(entry.split())).words()]
            for word in words:
                if word.term is not None:
                    for key in self._keys(word.term):
                        self.synonyms.setdefault(key, []).extend(words)

    def synonyms_of(self, term: bytes) -> Sequence[Word]:
        return [word for key in self._keys(term) for word in self.synonyms.get(key, ())]

    def _keys(self, term: bytes) -> list[object]:
        return list(enumerate(stem(term) for stem in self.stemmers)) or [term]

    @cached_property
    def stop_words(self) -> frozenset[bytes]:
        from findling.search.stop_words import STOP_WORDS

        words = self._settings.stop_words
        if words is None:
            words = [STOP_WORDS.get(language, "") for language in self._languages or ["english"]]
        return frozenset(term for term, _, is_part, _ in tokenize(" ".join(words)) if not is_part)
