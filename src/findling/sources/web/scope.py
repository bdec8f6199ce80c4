"""Which addresses belong to a site, and which look like a trap."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

from findling.fetch.urls import host_of, is_within, path_of

MAX_URL_CHARACTERS = 2000
MAX_SEGMENTS = 30
MAX_PARAMETERS = 20
MAX_REPEATS = 3
"""Of one path segment or one parameter's name."""

_FILE_NAME = re.compile(
    r"[^@~].*\.([sx]?html?|php\d?|[aj]spx?|cfm|cgi|md|txt|xml|json|gz|pdf|epub|rtf|od[tsp]"
    r"|(doc|xls|ppt)x?)",
    re.IGNORECASE,
)
_MEDIA_SUFFIXES = frozenset(
    "png jpg jpeg gif webp avif svg svgz ico bmp tif tiff heic psd "
    "mp3 m4a aac ogg oga opus flac wav mp4 m4v mov avi mkv webm wmv mpg mpeg ogv "
    "css woff woff2 ttf otf eot wasm exe msi dmg pkg deb rpm apk iso img whl jar".split()
)


@dataclass(frozen=True, slots=True)
class Scope:
    """A host, by HTTP or HTTPS, from one path down."""

    host: str
    top: str

    @classmethod
    def around(cls, start: str, whole_site: bool) -> Self:
        path = "/" if whole_site else path_of(start)
        folder, _, name = path.rpartition("/")
        return cls(host_of(start), f"{folder}/" if _FILE_NAME.fullmatch(name) else path)

    def __contains__(self, url: str) -> bool:
        return host_of(url) == self.host and is_within(path_of(url), self.top)

    def __str__(self) -> str:
        return self.host + self.top


def is_media(url: str) -> bool:
    """Whether the name alone shows that there is no text to be had."""
    return path_of(url).rpartition(".")[2].lower() in _MEDIA_SUFFIXES


def misshapen(url: str) -> str | None:
    """The limit that this address is past, as those are that a page makes from its own."""
    if len(url) > MAX_URL_CHARACTERS:
        return f"more than {MAX_URL_CHARACTERS:,} characters"
    segments = path_of(url).split("/")[1:]
    if len(segments) > MAX_SEGMENTS:
        return f"more than {MAX_SEGMENTS} path segments"
    parameters = [pair.partition("=")[0] for pair in url.partition("?")[2].split("&")]
    if len(parameters) > MAX_PARAMETERS:
        return f"more than {MAX_PARAMETERS} parameters"
    for kind, names in (("path segment", segments), ("parameter", parameters)):
        if len(names) > MAX_REPEATS:
            ((name, count),) = Counter(names).most_common(1)
            if count > MAX_REPEATS:
                return f"the {kind} {name!r} more than {MAX_REPEATS} times"
    return None
