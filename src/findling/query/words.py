"""Turns what stands between the operators into words and phrases."""

import re

import cython
from cython import Py_ssize_t, Py_UCS4, bint, cast, cfunc
from cython.cimports.findling.analysis.tokenizer import MAX_TERM
from cython.cimports.findling.query.nodes import Group, Match, Phrase, Word, new_word

from findling.analysis.tokenizer import tokenize

_PLAIN = r"[\w'’+#]+"


@cython.final
@cython.no_gc
@cython.freelist(8)
@cython.cclass
class Unit:
    """A word with its parts, or one character of a script without spaces with its pair."""

    term: bytes
    parts: list
    pair: bytes
    running: bint


@cfunc
def _units(text: str) -> list:
    units: list = []
    pair: bytes = None
    unit: Unit
    for term, span, is_part, running in tokenize(text):
        if not is_part:
            unit = Unit.__new__(Unit)
            unit.term, unit.parts, unit.pair, unit.running = term, [], pair, running
            units.append(unit)
            pair = None
        elif running:
            pair = term
        elif not span:
            unit.parts.append(term)
    return units


@cfunc
def _is_simple(text: str) -> bint:
    """Whether the text is its own term, as most that people type is."""
    character: Py_UCS4
    for character in text:
        if not "a" <= character <= "z":
            return False
    return 0 < len(text) <= MAX_TERM


def parse_bare(text: str, field: str, start: Py_ssize_t) -> object:
    """The node for a run of characters without spaces or quotes, or None if it holds no word."""
    word: Word
    if _is_simple(text):
        word = new_word(text.encode("ascii"), (), Match.INFLECTED, field, text)
        word.start = start
        return word
    end: Py_ssize_t = _start_of_suffix(text)
    units: list = _units(text[:end])
    if not units:
        return None
    if any([cast(Unit, unit).running for unit in units]):
        return _running_text(units, field)
    if end < len(text):
        return _approximate(units, field, text[:end], text[end:].rstrip(".,;:!?"))
    word = _joined(units, field, text)
    if word.term is not None and word.term.decode().isalpha():
        _trim(word, start)
    return word


@cfunc
def _start_of_suffix(text: str) -> Py_ssize_t:
    """Where `*`, `~` or `~2` follows a word, with at most punctuation after it; else the end."""
    at: Py_ssize_t = len(text) - 1
    while at > 0 and text[at] in ".,;:!?":
        at -= 1
    if at > 0 and text[at] in "012" and text[at - 1] == "~":
        at -= 1
    # Many words end in a combining mark, which is no letter.
    if at > 0 and text[at] in "*~" and (_is_in_word(text[at - 1]) or text[at - 1] > "\x7f"):
        return at
    return len(text)


@cfunc
def _trim(word: Word, start: Py_ssize_t):
    """Leave the punctuation around a word out of its text, and note where it then starts."""
    text: str = word.text
    first: Py_ssize_t = 0
    end: Py_ssize_t = len(text)
    while first < end and not _is_in_word(text[first]):
        first += 1
    while first < end and not _is_in_word(text[end - 1]):
        end -= 1
    while end < len(text) and "\u0300" <= text[end] <= "\u036f":
        end += 1
    if first < end:
        word.text, word.start = text[first:end], start + first


@cfunc
def _is_in_word(character: Py_UCS4) -> bint:
    return character.isalnum() or character == "_"


@cfunc
def _joined(units: list, field: str, text: str) -> Word:
    unit: Unit = units[0]
    if len(units) > 1:
        return new_word(None, tuple([unit.term for unit in units]), Match.EXACT, field, text)
    return new_word(unit.term, tuple(unit.parts), Match.INFLECTED, field, text)


@cfunc
def _approximate(units: list, field: str, text: str, suffix: str) -> object:
    last: Unit = units.pop()
    match: Match = Match.PREFIX if suffix == "*" else Match.FUZZY
    word: Word = new_word(last.term, (), match, field, text + suffix)
    if len(suffix) > 1:  # Most of the letters must stay, or `ab~2` would stand for every word.
        word.edits = min(int(suffix[1:]), max(len(last.term.decode()) - 1, 0) // 2)
    if not units:
        return word
    group: Group = Group()
    group.must += [_joined(units, field, text), word]
    return group


@cfunc
def _running_text(units: list, field: str) -> Group:
    """Any pair of characters matches. A single one only scores, unless it stands alone."""
    group: Group = Group()
    in_pair: bint = False
    unit: Unit
    for unit in units:
        if not unit.running:
            group.should.append(_joined([unit], field, unit.term.decode()))
        else:
            nodes: list = group.boosts if in_pair or unit.pair is not None else group.should
            nodes.append(_exact(unit.term, field))
        in_pair = unit.pair is not None
        if in_pair:
            group.should.append(_exact(unit.pair, field))
    return group


@cfunc
def _exact(term: bytes, field: str) -> Word:
    return new_word(term, (), Match.EXACT, field, term.decode())


def parse_quoted(text: str, field: str, slop: Py_ssize_t) -> object:
    """These very words. Characters without spaces go in pairs, which are rarer and so quicker."""
    words: list = []
    widths: list = []
    covered: bint = False
    unit: Unit
    for unit in _units(text):
        if covered:
            covered = False
            continue
        covered = unit.pair is not None
        words.append(_exact(unit.pair if covered else unit.term, field))
        widths.append(2 if covered else max(len(unit.parts), 1))
    if len(words) > 1:
        return Phrase(words, widths, field, slop)
    return words[0] if words else None


def parse_plain(text: str) -> list:
    """Every word by itself, whatever stands between them."""
    nodes: list = []
    for found in re.finditer(_PLAIN, _blank_marks(text)):
        piece: str = text[found.start() : found.end()]
        units: list = _units(piece)
        if len(units) > 1:
            nodes.append(_running_text(units, ""))
        elif units:
            nodes.append(parse_bare(piece, "", found.start()))
    return nodes


@cfunc
def _blank_marks(text: str) -> str:
    """The text with a letter for each combining mark, which `\\w` would not take."""
    if text.isascii():
        return text
    from findling.analysis.characters import Kind, classify

    return "".join(["a" if classify(character) is Kind.MARK else character for character in text])
