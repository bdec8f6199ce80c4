"""Keeps private keys out of the index, whatever file holds them."""

import re

from findling.extract.content import Content
from findling.extract.results import Reason, Unreadable

_KEY_FILE = re.compile(
    r"\s*(?:-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|PuTTY-User-Key-File-\d)"
)
# Armour around base64, also as a string in JSON or code. Prose about keys has no such long run.
_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:[^-]|-(?!----)){40,}+-----END")
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/]{40}")
_DETAIL = "private keys are never indexed"


def withhold_private_keys(content: Content) -> None:
    """Refuse a key file, and blank a key within other text, so that offsets stay as they were."""
    if _KEY_FILE.match(content.text) and len(content.text.partition("-----END")[2]) < 50:
        raise Unreadable(Reason.PRIVATE_KEY, _DETAIL)
    text = _KEY.sub(_blank, content.text)
    if text != content.text:
        content.text = text
        content.omission = content.omission or (Reason.PRIVATE_KEY, _DETAIL)


def _blank(block: re.Match[str]) -> str:
    return " " * len(block[0]) if _BASE64_RUN.search(block[0]) else block[0]
