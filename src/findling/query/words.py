"""Turns what stands between the operators into words and phrases."""

import re

import cython
from cython import Py_ssize_t, bint, cast, cfunc
from cython.cimports.findling.analysis.tokenizer import MAX_TERM
from cython.cimports.findling.query.nodes import Group, Match, Phrase, Word, new_word

from findling.analysis.tokenizer import tokenize

# `\w` takes no combining mark, and many words end in one.
_SUFFIX = r"(?<=\w|[^\x00-\x7f])(\*|~[0-2]?)[.,;:!?]*$"
_AROUND = r"\w(?:.*\w)?[\u0300-\u036f]*"
_PLAIN = r"[\w'’+#]+"


@cython.final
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
    character: cython.Py_UCS4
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
    suffix = re.search(_SUFFIX, text)
    text = text[: suffix.start()] if suffix else text
    units: list = _units(text)
    if not units:
        return None
    if any([cast(Unit, unit).running for unit in units]):
        return _running_text(units, field)
    if suffix:
        return _approximate(units, field, text, suffix[1])
    word = _joined(units, field, text)
    if word.term is not None and word.term.decode().isalpha():
        core = re.search(_AROUND, text)
        word.text, word.start = core[0], start + core.start()
    return word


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
    # Most of the letters must stay, or `ab~2` would stand for every word in the index.
    word.edits = min(int(suffix[1:] or -1), max(len(last.term.decode()) - 1, 0) // 2)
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
