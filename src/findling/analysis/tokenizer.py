"""Cuts UTF-8 text into tokens, with no Python object for any of them.

`getUser_id` gives itself, `getUser`, `get`, `User` and `id`. Text in a script without spaces
gives every character and every pair of neighbours.
"""

import cython
from cython import address, bint, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.machine import ONE, load64, trailing_zeros, u8, u8_p, u32, u64
from cython.cimports.findling.native.strings import Text, bytes_of, hash_text, text_of

from findling.analysis.characters import Kind, classify, fold

Tokens = cython.typedef(cython.pointer[Token])
Offset = cython.typedef(cython.pointer[size_t])

LOWER = cython.declare(u8, Kind.LOWER)
UPPER = cython.declare(u8, Kind.UPPER)
DIGIT = cython.declare(u8, Kind.DIGIT)
UNDERSCORE = cython.declare(u8, Kind.UNDERSCORE)
MARK = cython.declare(u8, Kind.MARK)
UNSPACED = cython.declare(u8, Kind.UNSPACED)
APOSTROPHE = cython.declare(u8, Kind.APOSTROPHE)
OTHER = cython.declare(u8, Kind.OTHER)
LETTER = cython.declare(u8, Kind.LOWER | Kind.UPPER)
IN_WORD = cython.declare(u8, Kind.LOWER | Kind.UPPER | Kind.DIGIT | Kind.UNDERSCORE)

EACH_BYTE = cython.declare(u64, 0x0101010101010101)
MAX_PARTS = cython.declare(u32, 60)  # After so many, the rest is taken as the next word.

# Each code point's kind, or 0 until it is first met.
KINDS = cython.declare(u8[0x110000])
# The kinds of ASCII bytes; 0 for the others.
BYTE_KINDS = cython.declare(u8[256])
for _byte in range(128):
    BYTE_KINDS[_byte] = KINDS[_byte] = classify(chr(_byte))


def scan(text: Text, offset: Offset, tokens: Tokens) -> size_t:
    """Write the next batch of tokens, move `offset` past them, and return their number."""
    count: size_t = 0
    at: size_t = offset[0]
    while count < BATCH and at < text.size:
        first: u8 = BYTE_KINDS[text.data[at]]
        if first & (OTHER | APOSTROPHE):
            at += 1
            continue
        # Most words are ASCII letters or digits, of one kind but for a capital.
        end: size_t = at + 1 + _count_lower(text, at + 1)
        rest: u8 = LOWER * (end > at + 1)
        while end < text.size and BYTE_KINDS[text.data[end]] & IN_WORD:
            rest |= BYTE_KINDS[text.data[end]]
            end += 1
        uniform: bint = (rest == first) | (rest == 0) | ((first == UPPER) & (rest == LOWER))
        if uniform and first & (LETTER | DIGIT) and _stops_word(text, end):
            tokens[count] = Token(at, end - at, 0)
            count += 1
            at = end + 1
        else:
            offset[0] = at
            count += _scan_any(text, offset, tokens + count)
            at = offset[0]
    offset[0] = min(at, text.size)
    return count


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _count_lower(text: Text, at: size_t) -> size_t:
    """Count lower-case ASCII letters, up to 16, with no branch that depends on their number."""
    if at + 16 > text.size:
        return 0
    near: size_t = _leading_lower(load64(text.data + at))
    return near + (_leading_lower(load64(text.data + at + 8)) & -(near >> 3))


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _leading_lower(eight: u64) -> size_t:
    lower: u64 = (eight + EACH_BYTE * (0x80 - 0x61)) & ~(eight + EACH_BYTE * (0x7F - 0x7A)) & ~eight
    others: u64 = (~lower & EACH_BYTE * 0x80) >> 7
    return (trailing_zeros(others | ONE << 63) + 1) >> 3


@cfunc
@nogil
@exceptval(check=False)
def _stops_word(text: Text, at: size_t) -> bint:
    if at == text.size:
        return True
    byte: u8 = text.data[at]
    return (BYTE_KINDS[byte] == OTHER) & (byte != ord("+")) & (byte != ord("#"))


@cfunc
@nogil
@exceptval(check=False)
def _scan_any(text: Text, offset: Offset, tokens: Tokens) -> size_t:
    """Write the tokens of whatever begins at `offset`, and move past it."""
    start: size_t = offset[0]
    kind: u8 = _take(text, offset)
    if kind == UNSPACED:
        return _scan_unspaced(text, start, offset[0], tokens)
    if not kind & IN_WORD:
        return 0
    if kind & LETTER and _take_signs(text, offset):
        tokens[0] = Token(start, offset[0] - start, 0)
        return 1
    offset[0] = start
    return _scan_word(text, offset, tokens)


@cfunc
@nogil
@exceptval(check=False)
def _scan_unspaced(text: Text, start: size_t, end: size_t, tokens: Tokens) -> size_t:
    pair_end: size_t = end
    paired: bint = _take(text, address(pair_end)) == UNSPACED
    tokens[0] = Token(start, pair_end - start, RUNNING | PART | 2)
    tokens[paired] = Token(start, end - start, RUNNING)
    return 1 + paired


@cfunc
@nogil
@exceptval(check=False)
def _take_signs(text: Text, offset: Offset) -> bint:
    """Move past the signs that make one letter a name, as in C++ and F#."""
    at: size_t = offset[0]
    sign: u32 = _take_narrow(text, address(at))
    doubled: bint = sign == ord("+") and _take_narrow(text, address(at)) == sign
    if (doubled or sign == ord("#")) and not _peek(text, at) & LETTER:
        offset[0] = at
        return True
    return False


@cfunc
@nogil
@exceptval(check=False)
def _scan_word(text: Text, offset: Offset, tokens: Tokens) -> size_t:
    """A word is pieces joined by underscores and apostrophes, and a piece is parts."""
    start: size_t = offset[0]
    count: size_t = 1  # The whole comes first.
    parts: u32 = 0
    while parts < MAX_PARTS:
        at: size_t = offset[0]
        kind: u8 = _take(text, address(at))
        if kind == UNDERSCORE or (kind == APOSTROPHE and _peek(text, at) & LETTER):
            offset[0] = at
        elif kind & (LETTER | DIGIT):
            found: u32 = _scan_piece(text, offset, tokens + count, MAX_PARTS - parts)
            parts += found
            count += found + (found > 1)
        else:
            break
    if not parts:
        return 0
    size: u32 = offset[0] - start
    if tokens[1].size == size:  # The one piece is the whole.
        count -= 1
        i: size_t
        for i in range(count):
            tokens[i] = tokens[i + 1]
        tokens[0].flags &= SPAN
    else:
        tokens[0] = Token(start, size, parts)
    return count


@cfunc
@nogil
@exceptval(check=False)
def _scan_piece(text: Text, offset: Offset, tokens: Tokens, room: u32) -> u32:
    """Write the parts, after the piece itself if there are several. Return their number."""
    start: size_t = offset[0]
    parts: u32 = 0
    while parts < room and _peek(text, offset[0]) & (LETTER | DIGIT):
        end: size_t = _part_end(text, offset[0])
        parts += 1
        tokens[parts] = Token(offset[0], end - offset[0], PART)
        offset[0] = end
    tokens[0] = Token(start, offset[0] - start, PART | (parts if parts > 1 else 0))
    return parts


@cfunc
@nogil
@exceptval(check=False)
def _part_end(text: Text, at: size_t) -> size_t:
    """Parts meet in `getUser`, `HTTPServer` and `report2023`, but not in `PDFs`, `mp3` or `2nd`."""
    previous: u8 = _take(text, address(at))
    letters: u32 = previous != DIGIT
    while True:
        after: size_t = at
        kind: u8 = _take(text, address(after))
        if kind == DIGIT:
            if letters >= 3:
                return at
        elif not kind & LETTER:
            return at
        elif previous == DIGIT:
            if _run(text, after, LETTER) == 2:
                return at
        elif kind == UPPER and (previous == LOWER or _run(text, after, LOWER) == 2):
            return at
        letters = 0 if kind == DIGIT else letters + 1
        previous, at = kind, after


@cfunc
@nogil
@exceptval(check=False)
def _run(text: Text, at: size_t, kinds: u8) -> u32:
    """How many characters of these kinds follow, counting up to two."""
    if not _take(text, address(at)) & kinds:
        return 0
    return 2 if _peek(text, at) & kinds else 1


@cfunc
@nogil
@exceptval(check=False)
def _peek(text: Text, at: size_t) -> u8:
    return _take(text, address(at))


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _take(text: Text, offset: Offset) -> u8:
    """Move past one character with its marks, and return its kind."""
    at: size_t = offset[0]
    if at + 1 < text.size and text.data[at] | text.data[at + 1] < 128:
        offset[0] = at + 1
        return BYTE_KINDS[text.data[at]]
    return _take_wide(text, offset)


@cfunc
@nogil
@exceptval(check=False)
def _take_wide(text: Text, offset: Offset) -> u8:
    if offset[0] >= text.size:
        return OTHER
    kind: u8 = _kind(decode_character(text, offset))
    while offset[0] < text.size and text.data[offset[0]] >= 128:
        after: size_t = offset[0]
        if _kind(decode_character(text, address(after))) != MARK:
            break
        offset[0] = after
    return kind


@cfunc
@nogil
@exceptval(check=False)
def _take_narrow(text: Text, offset: Offset) -> u32:
    """The next character, a full-width one as its ASCII twin; 0 at the end."""
    character: u32 = decode_character(text, offset) if offset[0] < text.size else 0
    return character - 0xFEE0 if 0xFF01 <= character <= 0xFF5E else character


@cfunc
@nogil
@exceptval(check=False)
def _kind(character: u32) -> u8:
    if not KINDS[character]:
        with cython.gil:
            KINDS[character] = classify(chr(character))
    return KINDS[character]


def decode_character(text: Text, offset: Offset) -> u32:
    """Decode the character at `offset` and move past it. Bytes that are not UTF-8 do no harm."""
    character: u32 = text.data[offset[0]]
    offset[0] += 1
    if character < 0xC0:
        return character if character < 128 else 0xFFFD
    following: u32 = 1 + (character >= 0xE0) + (character >= 0xF0)
    character &= 63 >> following
    while following and offset[0] < text.size:
        character = character << 6 | text.data[offset[0]] & 63
        offset[0] += 1
        following -= 1
    return character if character < 0x110000 else 0xFFFD


def fold_ascii(raw: Text, term: u8_p) -> bint:
    """Write the token's term, of the same size, if that takes no more than lowering its case."""
    if raw.size > MAX_TERM:
        return False
    seen: u8 = 0
    i: size_t
    for i in range(raw.size):
        seen |= raw.data[i]
        term[i] = raw.data[i] | (32 if BYTE_KINDS[raw.data[i]] == UPPER else 0)
    return seen < 128


def fold_term(raw: Text) -> bytes:
    """A token's term. A very long one ends in a hash, so that only the same word finds it."""
    lowered: u8[MAX_TERM]
    if fold_ascii(raw, lowered):
        return lowered[: raw.size]
    term: bytes = fold(bytes_of(raw).decode("utf-8", "ignore")).encode()
    if len(term) <= MAX_TERM:
        return term
    start = term[: MAX_TERM - 16].decode("utf-8", "ignore")
    return f"{start}{hash_text(text_of(term), 0):016x}".encode()


def tokenize(text: str) -> list[tuple[bytes, int, bool, bool]]:
    """Each token's term, its span, whether it is a part, and whether its script has no spaces."""
    encoded: bytes = text.encode("utf-8", "surrogatepass")
    whole: Text = text_of(encoded)
    tokens: Token[BATCH_ROOM]
    offset: size_t = 0
    found: list = []
    i: size_t
    while offset < whole.size:
        for i in range(scan(whole, address(offset), tokens)):
            term = fold_term(Text(whole.data + tokens[i].start, tokens[i].size))
            flags: u32 = tokens[i].flags
            found.append(
                (term, flags & SPAN, cast(bint, flags & PART), cast(bint, flags & RUNNING))
            )
    return found
