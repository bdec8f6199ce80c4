"""Seeded random input for the parser, the tokenizer and the segment reader.

FINDLING_FUZZ_ROUNDS multiplies the work. `make test-checked` runs it under AddressSanitizer.
"""

import json
import random
import shutil
import struct
from contextlib import suppress
from datetime import datetime

import pytest

from findling import Document, FindlingError, Index
from findling.search.options import RANKS
from findling.storage.container import MAGIC, PAGE, TRAILER, checksum

LETTERS = [
    *"aAbZ09_'’ .+#-\n\0éßİǆﬃ½㍿ﷺ海马ｶﾞ가ก่कि🙂\u0301\u00ad\u200d\u0640\u1161\udcff\ud800\U0010ffff",
    *("get", "User", "HTTP", "2026", "C++", "owls", "x" * 70),
]
OPERATORS = [
    *'    ()()""“”+-*~:/\\',
    *(" AND ", " OR ", " NOT ", " -", " +", "~2", "~99999999999999999999", "://", "2026-13"),
    *(f" {name}:" for name in ("title", "heading", "anchor", "meta", "name", "source")),
    *(f" {name}:" for name in ("site", "in", "type", "after", "before")),
    *(" in:/", " in:~", " type:md ", " owl ", " get ", " user ", ' "get user" ', " usre "),
]


def scribble(chance, pieces, most):
    def piece():
        return chance.choice(pieces) if chance.random() < 0.95 else chr(chance.randrange(0x30000))

    return "".join(piece() for _ in range(chance.randrange(most)))


def assert_marks_fit(text, marks):
    edges = [edge for mark in marks for edge in mark]
    assert edges == sorted(edges)
    assert all(0 <= start < end <= len(text) for start, end in marks)


def test_no_query_raises(holding, rounds):
    chance = random.Random(1)
    for batch in range(2):
        texts = ([scribble(chance, LETTERS + [" "] * 20, 60) for _ in "abc"] for _ in range(20))
        index = holding(
            *(Document(f"/{batch}/{n}", a, b, [c], c, b, "md") for n, (a, b, c) in enumerate(texts))
        )
    for _ in range(1500 * rounds):
        query, rank = scribble(chance, LETTERS + OPERATORS * 2, 16), chance.choice(RANKS)
        results = index.search(query, 40, rank=rank, plain=chance.random() < 0.1)
        assert len(results) == results.total, (query, rank)
        for hit in results[:2]:
            assert_marks_fit(hit.snippet, hit.highlights)
            assert isinstance(hit.missing, list)
        index.suggest(query)


def test_any_text_is_found_by_quoting_it(holding, rounds):
    chance = random.Random(2)
    texts = {str(n): scribble(chance, LETTERS, chance.choice([4, 12, 200])) for n in range(400)}
    for _ in range(rounds):
        index = holding(**{id: f"first {text} last" for id, text in texts.items()})
        for id, text in texts.items():
            if not set(text) & set('“”„＂"'):
                whole = f'"first {text} last"'
                assert id in [hit.id for hit in index.search(whole, 400)], ascii(text)
                assert index.highlights(id, whole) == [(0, len(whole) - 2)]
            assert_marks_fit(f"first {text} last", index.highlights(id, text))
        texts = {id: scribble(chance, LETTERS, chance.choice([4, 12, 200])) for id in texts}


def altered(data, chance):
    """The file with a few bytes of one section changed, and its checksums made to agree."""
    size, directory_size, _, _ = TRAILER.unpack(data[-TRAILER.size :])
    directory = data[-TRAILER.size - directory_size : -TRAILER.size]
    sections = [(name, *at) for name, at in json.loads(directory)["sections"].items() if at[1]]
    weights = [15 if name == "content.postings" else 1 for name, _, _ in sections]
    ((name, start, length),) = chance.choices(sections, weights)
    body = bytearray(data[:size])
    for _ in range(chance.choice([1, 2, 8, 40])):
        at = start + chance.randrange(min(length, chance.choice([4, length, length])))
        body[at] = chance.choice(
            [0, 255, body[at] ^ 1 << chance.randrange(8), chance.randrange(256)]
        )
    sums = [checksum(body[at : at + PAGE]) for at in range(0, size + 1, PAGE)]
    footer = struct.pack(f"<{len(sums)}Q", *sums) + directory
    return name, body + footer + TRAILER.pack(size, directory_size, checksum(footer), MAGIC)


# Only a forged file gets past the checksums, so any orderly error will do.
REFUSALS = (FindlingError, ValueError, IndexError, OverflowError)
QUERIES = [
    *("owl hunts mice rare", "+owls +hunt", '"owls hunt"', '"hunt owls at"~3', "ow* -rare"),
    *("mise~", "hunnt", "title:owl dusk", "get_user signpost", "type:md after:2001", "site:a.org"),
]


def uses(index):
    for number, query in enumerate(QUERIES):
        for rank in ("best", RANKS[1 + number % (len(RANKS) - 1)]):
            yield lambda query=query, rank=rank: index.search(query, 3, rank=rank).to_json()
    yield lambda: index.suggest("hu")
    yield lambda: index.terms("owl")
    yield lambda: index.highlights("http://a.org/7", "owl hunt")
    yield lambda: (index.statistics(), list(index.documents()))
    yield index.check


@pytest.fixture(params=[300, 7000])
def varied(tmp_path, request):
    """An index with compact, dense and sparse lists, stems, long texts, copies and an overlay."""
    chance, documents = random.Random(3), request.param
    words = ["owl", "owls", "hunt", "hunts", "at", "dusk", "mice", "getUser", "rare"]
    weights = [200, 100, 100, 30, 30, 8, 4, 2, 0.5]
    with Index(tmp_path / "sound", languages=["english"]) as index:
        for n in range(documents):
            text = " ".join(chance.choices(words, weights, k=2000 if n == 7 else 1 + n % 20))
            facts = {"type": "md", "date": datetime(2000 + n % 300, 1, 1), "fingerprint": n % 200}
            index.add(
                [Document(f"http://a.org/{n % (documents - 10)}", text, text[: n % 9], **facts)]
            )
        index.commit()
        with index.transaction() as transaction:
            transaction.set_links((f"http://a.org/{n}", n, ["signpost owl"]) for n in range(50))
    return index.path


def test_a_segment_with_false_checksums_gives_an_answer_or_an_error(varied, tmp_path, rounds):
    folder = shutil.copytree(varied, tmp_path / "altered")
    sound = {
        path: path.read_bytes() for path in folder.glob("segments/*") if path.suffix != ".docs"
    }
    terms, overlay = sorted(sound, key=lambda path: path.suffix, reverse=True)
    for seed in range(80 * rounds):
        chance = random.Random(seed)
        victim = terms if seed % 8 else overlay
        section, data = altered(sound[victim], chance)
        print(seed, section)  # The last line tells which one crashed.
        for path, content in (sound | {victim: data}).items():
            path.unlink()
            path.write_bytes(content)
        with Index(folder) as index:
            for use in uses(index):
                with suppress(*REFUSALS):
                    use()
