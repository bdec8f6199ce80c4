"""One atomic step of a run: segments, deletions and the ledger's rows, published together."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from findling.decoding import decode_string, encode_string
from findling.sources.ledger import Ledger
from findling.sources.source import Kind, Skip, Source

if TYPE_CHECKING:
    from findling.storage.transaction import Transaction
    from findling.storage.workshop import Draft, Workshop


class Commit(Ledger):
    """The ledger inside a transaction. A source may keep tables of its own through `db`."""

    def __init__(self, transaction: Transaction, workshop: Workshop) -> None:
        super().__init__(transaction.db)
        self.transaction = transaction
        self.published = 0
        self._workshop = workshop
        self._released: set[bytes] = set()

    @property
    def released(self) -> int:
        """How many documents have lost a holder so far."""
        return len(self._released)

    def publish(self, drafts: Sequence[Draft]) -> None:
        """Add the workers' segments. Every document in them needs a `hold` in this commit."""
        if drafts:
            self.transaction.publish(self._workshop, drafts)
            self.published += sum(draft.documents for draft in drafts)

    def hold(
        self,
        source: Source,
        item: str,
        ids: Iterable[str],
        stamp: str | None,
        skips: Iterable[Skip] = (),
    ) -> None:
        """Record that an item now yields just these documents and skips.

        An id that came from another item of the same source passes to this one.
        """
        key = source.number, encode_string(item)
        self._release(key)
        self.db.executemany(
            "INSERT OR REPLACE INTO holdings VALUES (?, ?, ?)",
            ((encode_string(id), *key) for id in ids),
        )
        self.keep(source, item, stamp, skips)

    def keep(
        self, source: Source, item: str, stamp: str | None, skips: Iterable[Skip] = ()
    ) -> None:
        """Replace an item's stamp and skips, and let it keep whatever documents it has."""
        key = source.number, encode_string(item)
        self.db.execute(
            "INSERT INTO items VALUES (?1, ?2, ?3, 0) ON CONFLICT DO UPDATE SET stamp = ?3",
            (*key, stamp),
        )
        self.db.execute("DELETE FROM skips WHERE source = ? AND item = ?", key)
        for skip in skips:
            self.db.execute(
                "INSERT INTO skips VALUES (?, ?, ?, ?, ?)",
                (*key, encode_string(skip.id), str(skip.reason), encode_string(skip.detail)),
            )

    def drop(self, source: Source, item: str) -> None:
        """Forget an item. Its documents go, unless another source holds them."""
        key = source.number, encode_string(item)
        self._release(key)
        self.db.execute("DELETE FROM skips WHERE source = ? AND item = ?", key)
        self.db.execute("DELETE FROM items WHERE source = ? AND name = ?", key)

    def set_offline(self, source: Source, item: str, offline: bool) -> None:
        changed = self.db.execute(
            "UPDATE items SET offline = ?1 WHERE source = ?2 AND name = ?3 AND offline != ?1",
            (offline, source.number, encode_string(item)),
        )
        if changed.rowcount:
            self.transaction.set_offline(self.held(source, item), offline)

    def save_state(self, source: Source, state: str | None) -> None:
        self._set(source, "state", state)

    def set_kind(self, source: Source, kind: Kind) -> None:
        """An address counts as a site until fetching it shows that it is a feed."""
        self._set(source, "kind", str(kind))

    def finish(self, source: Source, error: str | None = None) -> None:
        """Record that a run came to the source's end, or why it could not read the source."""
        self._set(source, "error", error and encode_string(error))
        if error is None:
            self._set(source, "updated", time.time())

    def delete_orphans(self) -> list[str]:
        """Delete the documents that this commit released and that no source holds any more."""
        held = "SELECT 1 FROM holdings WHERE id = ?"
        orphans = [
            decode_string(id)
            for id in self._released
            if not self.db.execute(held, (id,)).fetchone()
        ]
        if orphans:
            self.transaction.delete(orphans)
        return orphans

    def _release(self, key: tuple[int, bytes]) -> None:
        rows = self.db.execute("SELECT id FROM holdings WHERE source = ? AND item = ?", key)
        if ids := [id for (id,) in rows]:
            self._released.update(ids)
            self.db.execute("DELETE FROM holdings WHERE source = ? AND item = ?", key)

    def _set(self, source: Source, column: str, value: object) -> None:
        self.db.execute(f"UPDATE sources SET {column} = ? WHERE number = ?", (value, source.number))
