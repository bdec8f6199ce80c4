import random
import re

import pytest

from findling.semantic.passages import PASSAGE_LENGTH, split_passages


@pytest.mark.parametrize("seed", range(20))
def test_passages_hold_every_word_in_order_and_none_is_long(seed):
    chance = random.Random(seed)
    pieces = ["word", " ", ". ", "\n", "\n\n", "海马。", "x" * 3000, "-" * 2000]
    text = "".join(chance.choices(pieces, [90, 90, 9, 4, 1, 9, 0.1, 0.1], k=chance.randrange(4000)))
    passages = [text[start:end] for start, end in split_passages(text)]
    assert re.findall(r"\w", "".join(passages)) == re.findall(r"\w", text)
    assert all(len(passage) <= 1.2 * PASSAGE_LENGTH for passage in passages)


def test_a_paragraph_break_is_preferred_to_a_nearer_full_stop():
    first, second = "One two three. " * 45 + "\n\n", "Four five six. " * 55
    assert next(split_passages(first + second)) == (0, len(first))


def test_text_without_words_has_no_passages():
    assert list(split_passages("")) == list(split_passages(" \n--- ")) == []
