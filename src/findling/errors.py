"""The errors that Findling raises. Each message is written for the person who will read it."""

from os import PathLike


class FindlingError(Exception):
    """The base of every error that Findling raises on purpose."""


class UsageError(FindlingError, ValueError):
    """An argument, a query, a document or a setting cannot be used as given."""


class NoIndexError(FindlingError):
    """There is no index in the folder yet."""


class StorageError(FindlingError):
    """The index could not be read or written. The last commit is whole."""


class NewerFormatError(StorageError):
    """A later release wrote this index."""


class DamagedIndexError(StorageError):
    """A file of the index is missing, truncated or altered."""

    def __init__(self, path: str | PathLike[str], problem: str) -> None:
        super().__init__(path, problem)
        self.path = path
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.path} is damaged: {self.problem}. Run `findling check --repair`."


class MissingExtraError(FindlingError):
    """A feature needs optional packages."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return f"{feature} needs the `{extra}` extra: pip install 'findling[{extra}]'"
