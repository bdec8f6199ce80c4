"""Files and pages that others wrote, with the words that must be found in them."""

import json
import re
import unicodedata

from findling.extract import Extracted, Reason, Skipped
from findling.extract.extraction import extract_file

UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def cases(folder):
    lines = (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    return [(folder / case["file"], case) for case in map(json.loads, lines)]


def words(text):
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def lacking(path, phrases):
    documents = [result.document for result in extract_file(str(path))]
    text = words(" ".join(f"{one.title} {one.text} {one.meta}" for one in documents))
    return [
        phrase
        for phrase in phrases
        if (words(phrase) if UNSPACED.search(phrase) else f" {words(phrase)} ") not in f" {text} "
    ]


def page_scores(folder):
    """Recall and F-score over the passages that are and are not main text."""
    kept = lost = noise = 0
    for path, case in cases(folder):
        (result,) = extract_file(str(path))
        assert isinstance(result, Extracted)
        text = " ".join(result.document.text.split())
        found = [" ".join(passage.split()) in text for passage in case["with"]]
        kept, lost = kept + sum(found), lost + found.count(False)
        noise += sum(" ".join(passage.split()) in text for passage in case["without"])
    return kept / (kept + lost), 2 * kept / (2 * kept + lost + noise)


def test_documents_hold_their_expected_words(shared_data):
    readable = [one for one in cases(shared_data / "documents") if "skip" not in one[1]]
    missed = {path.name: gap for path, case in readable if (gap := lacking(path, case["words"]))}
    assert len(readable) - len(missed) >= 150, missed


def test_encrypted_documents_are_reported(shared_data):
    encrypted = [path for path, case in cases(shared_data / "documents") if "skip" in case]
    assert len(encrypted) == 8
    for path in encrypted:
        (result,) = extract_file(str(path))
        assert isinstance(result, Skipped), path.name
        assert result.reason is Reason.ENCRYPTED, path.name


def test_pages_keep_their_main_text_and_little_else(shared_data):
    recall, f_score = page_scores(shared_data / "pages")
    assert recall >= 0.95
    assert f_score >= 0.85
