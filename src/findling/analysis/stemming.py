"""Snowball stems. No language is guessed: each word is stemmed in all of an index's languages."""

import os
from collections.abc import Sequence

import Stemmer

from findling.errors import UsageError

_CODES = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque",
    "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian",
    "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian", "nb": "norwegian",
    "ne": "nepali", "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil",
    "tr": "turkish", "yi": "yiddish",
}  # fmt: skip


def default_languages() -> tuple[str, ...]:
    """English, and the language of the user's locale if it has a stemmer."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return check_languages(["english", _CODES.get(locale.partition("_")[0], "english")])


def check_languages(names: Sequence[str]) -> tuple[str, ...]:
    """The stemmers' own names for languages given by name or by ISO code."""
    languages = tuple(dict.fromkeys(_CODES.get(name.lower(), name.lower()) for name in names))
    for language in languages:
        if language not in Stemmer.algorithms():
            choices = ", ".join(Stemmer.algorithms())
            raise UsageError(f"there is no stemmer for {language!r}; choose from {choices}")
    return languages


def stemmers(languages: Sequence[str]) -> list[Stemmer.Stemmer]:
    """Uncached, because a segment stems each of its words just once."""
    return [Stemmer.Stemmer(language, 0) for language in languages]
