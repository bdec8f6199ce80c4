from datetime import datetime
from enum import IntEnum

class Match(IntEnum):
    INFLECTED = 0
    EXACT = 1
    PREFIX = 2
    FUZZY = 3

class Word:
    term: bytes
    parts: tuple[bytes, ...]
    match: Match
    field: str
    text: str
    start: int
    edits: int
    key: int

class Phrase:
    words: list[Word]
    field: str
    slop: int

class Filter:
    name: str
    value: str | datetime

class Group:
    must: list[Word | Phrase | Filter | Group]
    should: list[Word | Phrase | Filter | Group]
    must_not: list[Word | Phrase | Filter | Group]
    filters: list[Word | Phrase | Filter | Group]
    boosts: list[Word | Phrase | Filter | Group]
    def words(self) -> list[Word]: ...
