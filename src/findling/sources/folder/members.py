"""A folder's rules inside a container, which they take for one more folder."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

from findling.extract import MEMBER_SEPARATOR
from findling.extract.content import Member
from findling.sources.folder.rules import GITIGNORE, SIGNS, Rules, Scope
from findling.sources.source import Skip


class MemberRules:
    """Says whether to read the member at a path. A folder that is left out is reported once."""

    def __init__(
        self, rules: Rules, report: Callable[[Skip], None], id: str, listing: Iterable[Member]
    ) -> None:
        self._rules = rules
        self._report = report
        self._top = id + MEMBER_SEPARATOR.removesuffix("/")
        self._signs: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        for member in listing:
            self._note_signs(member)
        self._scopes: dict[str, Scope | None] = {}
        self._top_scope = self._enter(self._top, Scope(included=True))

    def __call__(self, path: str) -> bool:
        *folders, name = path.split("/")
        folder, scope = self._top, self._top_scope
        for part in folders:
            folder += "/" + part
            if scope and folder not in self._scopes:
                admitted = self._admits(folder, part, True, scope)
                self._scopes[folder] = self._enter(folder, scope) if admitted else None
            scope = scope and self._scopes[folder]
        return scope is not None and self._admits(f"{folder}/{name}", name, False, scope)

    def _note_signs(self, member: Member) -> None:
        folder = self._top
        for name in member.path.split("/"):
            if name in SIGNS:
                is_rules = name == GITIGNORE and member.path.endswith(GITIGNORE)
                self._signs[folder][name] = _content(member) if is_rules else b""
            folder += "/" + name

    def _admits(self, path: str, name: str, is_folder: bool, scope: Scope) -> bool:
        if name in ("", ".", ".."):
            return True
        if skip := self._rules.judge(path, name, is_folder, scope):
            self._report(skip)
        return skip is None

    def _enter(self, folder: str, outer: Scope) -> Scope | None:
        signs = self._signs.get(folder, {})
        scope = self._rules.enter(folder, signs, outer, signs.__getitem__)
        if isinstance(scope, Skip):
            self._report(scope)
            return None
        return scope


def _content(member: Member) -> bytes:
    """Nothing, if it is locked or damaged, as for a file of rules that cannot be read."""
    with suppress(Exception), member.open() as stream:
        return stream.read()
    return b""
