"""Keeps fetching from running too far ahead of reading."""

import asyncio


class Budget:
    """Bounds the bytes that are fetched and not yet read. It belongs to the fetcher's loop."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._size = 0
        self._shrunk = asyncio.Event()

    def add(self, size: int) -> None:
        self._size += size

    def remove(self, size: int) -> None:
        self._size -= size
        self._shrunk.set()

    async def room(self) -> None:
        while self._size >= self._limit:
            self._shrunk.clear()
            await self._shrunk.wait()
