"""Many rows in one SQL statement."""

import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

ROWS_A_STATEMENT = 256


def run(db: sqlite3.Connection, statement: str, rows: Iterable[Sequence[object]]) -> list[Any]:
    """Run the statement with the rows as a VALUES clause in place of `{}`. Returns what it gives.

    `executemany` gives nothing back, and waits for the interpreter lock after every row.
    """
    found: list[Any] = []
    rows = iter(rows)
    while some := list(islice(rows, ROWS_A_STATEMENT)):
        values = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        found += db.execute(statement.format(f"VALUES {values}"), list(chain.from_iterable(some)))
    return found
