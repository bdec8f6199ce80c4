"""Walking the lexicon as a trie finds what comparing the word with every term would."""

import random

import pytest

from findling import Document
from findling.search.fuzzy import similar_terms


def prefix_distances(word, term):
    """The edits from the word to each prefix of the term. Swapping two neighbours is one."""
    rows = [list(range(len(word) + 1))]
    for j, letter in enumerate(term, 1):
        row = [j]
        for i, wanted in enumerate(word, 1):
            row.append(min(rows[-1][i - 1] + (letter != wanted), rows[-1][i] + 1, row[-1] + 1))
            if i > 1 and j > 1 and (wanted, word[i - 2]) == (term[j - 2], letter):
                row[i] = min(row[i], rows[-2][i - 2] + 1)
        rows.append(row)
    return [row[-1] for row in rows]


@pytest.mark.parametrize("letters", ["abc", "abcdefghij", "абвр", "aбвकखअ𐐨𐐩"])
def test_against_every_term(holding, letters, rounds):
    chance = random.Random(letters)

    def word():
        return "".join(chance.choices(letters, k=chance.randint(1, 8)))

    index = holding(Document("a", " ".join(word() for _ in range(500))))
    lexicon = index._directory.snapshot().segments[0].files.words.terms
    for typed in [word() for _ in range(25 * rounds)]:
        table = [prefix_distances(typed, term.decode()) for term in lexicon]
        for among in (range(len(lexicon)), lexicon.starting_with(typed[0].encode())):
            for by_prefix in (False, True):
                distances = {n: min(table[n]) if by_prefix else table[n][-1] for n in among}
                for edits in range(3):
                    near = [n for n, distance in distances.items() if distance <= edits]
                    found = similar_terms(lexicon, typed.encode(), edits, by_prefix, among)
                    assert found == near, (typed, edits, by_prefix)
