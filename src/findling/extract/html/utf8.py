"""Between the parser's strings and the UTF-8 that the kernels work on."""

import cython
from cython import bint, cast, cfunc, exceptval, p_char, size_t
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_KIND
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import u8, u8_p
from cython.cimports.findling.native.strings import Text
from cython.cimports.libc.string import memchr

STRETCH = cython.declare(size_t, 128)  # characters


def string_of(text: Text) -> str:
    return PyUnicode_DecodeUTF8(cast(p_char, text.data), text.size, "replace") if text.size else ""


def may_refer_to_space(markup: str) -> bool:
    """Whether it may hold &#11; or &#12;. A regular expression takes ten times as long to say."""
    width: size_t = PyUnicode_KIND(markup)
    start: u8_p = cast(u8_p, PyUnicode_DATA(markup))
    end: u8_p = start + width * max(len(markup) - len("#11;"), 0)
    at: u8_p = start
    while at := cast(u8_p, memchr(at, ord("&"), end - at)):
        if at[width] == ord("#") and at[4 * width] == ord(";") and at[2 * width] in b"1xX":
            return True
        at += 1
    return False


def append_utf8(markup: Buffer, xml: str) -> cython.int:
    """One curly quote makes a string two bytes wide, and Python encodes those a character at a
    time. Markup is nearly all ASCII, of which whole stretches can be narrowed at once.
    """
    size: size_t = len(xml)
    done: size_t = 0
    markup.reserve(size + size // 8)
    if PyUnicode_KIND(xml) == 2:
        wide: cython.p_ushort = cast(cython.p_ushort, PyUnicode_DATA(xml))
        while done + STRETCH <= size:
            if _narrow(wide + done, markup.reserve(STRETCH)):
                markup.size += STRETCH
            else:
                _append_bytes(markup, xml[done : done + STRETCH].encode())
            done += STRETCH
    return _append_bytes(markup, xml[done:].encode())


@cfunc
@exceptval(check=False)
def _narrow(wide: cython.p_ushort, out: u8_p) -> bint:
    """Write a stretch's low bytes, and return whether it is ASCII."""
    seen: cython.ushort = 0
    i: size_t
    for i in range(STRETCH):
        seen |= wide[i]
        out[i] = cast(u8, wide[i])
    return seen < 128


@cfunc
def _append_bytes(markup: Buffer, data: bytes) -> cython.int:
    return markup.append(cast(p_char, data), len(data))
