"""Document ids in URLs, and as people read them."""

from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode

from findling.errors import UsageError


def url(path: str, **parameters: object) -> str:
    """One of this site's addresses. Empty parameters are left out."""
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='surrogatepass')}" if given else path


def exact_parameter(query_string: bytes, name: str) -> str:
    """A parameter as `url` wrote it. Starlette would lose an undecodable file name's surrogates."""
    value = dict(parse_qsl(query_string.decode("latin-1"), encoding="latin-1")).get(name, "")
    try:
        return value.encode("latin-1").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        raise UsageError(f"{name}: the value is not percent-encoded UTF-8") from None


def is_web(id: str) -> bool:
    return id.startswith(("http://", "https://"))


def opening(id: str, public: bool, q: str = "", page: int | None = None) -> str:
    """Where a hit's link leads. A public site records no clicks, so it leads straight there."""
    if not public:
        return url("/open", id=id, q=q, page=page)
    return id if is_web(id) else url("/preview", id=id, q=q) + "#match"


def outside_address(id: str) -> str | None:
    """Where a browser finds a document without the server. For a member, that is its archive."""
    if is_web(id):
        return id
    path = Path(id.partition("!/")[0])
    try:
        return path.as_uri() if path.is_absolute() else None
    except UnicodeEncodeError:  # An imported id that no file could have.
        return None


def location(id: str) -> str:
    """An id without what the reader takes for granted: the scheme, or their home folder."""
    if is_web(id):
        return unquote(id.partition("://")[2].removeprefix("www.").removesuffix("/"))
    home = str(Path.home())
    below = id.removeprefix(home)
    return "~" + below if below != id and below[:1] in "/\\" else id


def short_name(id: str) -> str:
    """The host of a site, or the last part of a path."""
    return location(id).partition("/")[0] if is_web(id) else Path(id).name or id


def below(id: str, source: str) -> str:
    """A file's path within its folder, or else its location."""
    rest = id.removeprefix(source)
    return rest[1:] if rest != id and rest[1:] and rest[0] in "/\\" else location(id)
