"""A plain scorer, written from the documented formulas, that the engine is compared with."""

import itertools
import math
from collections import Counter

import Stemmer

stem = Stemmer.Stemmer("english").stemWord


class Reference:
    """For documents of lower-case words between single spaces."""

    def __init__(self, counted, live, k1=1.5, b=0.75):
        """`counted` are all that the segments hold, deleted ones too; `live` are the rest."""
        self.k1, self.b = k1, b
        self.count = len(counted)
        every = [words_of(document) for document in counted]
        self.average = sum(map(len, every)) / max(self.count, 1)
        self.exact_frequency = Counter(word for words in every for word in set(words))
        self.stem_frequency = Counter(key for words in every for key in set(map(stem, words)))
        self.live = {document.id: Text(document) for document in live}

    def search(self, matches, words, rank):
        """The score of every match. `words` are (word, is exact) pairs."""
        return {
            id: sum(self._score(text, word, exact, rank) for word, exact in words)
            for id, text in self.live.items()
            if matches(text)
        }

    def _score(self, text, word, exact, rank):
        tf = text.exact[word] if exact else text.stems[stem(word)]
        if not tf:
            return 0
        n = self.exact_frequency[word] if exact else self.stem_frequency[stem(word)]
        if rank == "bm25":
            idf = math.log(1 + (self.count - n + 0.5) / (n + 0.5))
            norm = self.k1 * (1 - self.b + self.b * text.length / self.average)
            return idf * tf * (self.k1 + 1) / (tf + norm)
        share = tf / max(text.stems.values())
        return (share if rank == "tfidf" else 0.5 + 0.5 * share) * math.log(self.count / n)


class Text:
    def __init__(self, document):
        words = words_of(document)
        self.type = document.type
        self.length = len(words)
        self.exact, self.stems = Counter(words), Counter(map(stem, words))
        self._runs = [document.title.split(), document.text.split()]

    def has(self, word):
        return stem(word) in self.stems

    def has_phrase(self, words, slop=0):
        return all(word in self.exact for word in words) and any(
            _holds(run, words, slop) for run in self._runs
        )


def words_of(document):
    return document.title.split() + document.text.split()


def _holds(run, words, slop):
    if not slop:
        return f" {' '.join(words)} " in f" {' '.join(run)} "
    places = [[at for at, found in enumerate(run) if found == word] for word in words]
    for choice in itertools.product(*places):
        shifts = [at - i for i, at in enumerate(choice)]
        if len(set(choice)) == len(choice) and max(shifts) - min(shifts) <= slop:
            return True
    return False
