"""What the caller asked of a run."""

import random
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

SEED = 2027
OURS = "Findling"

T = TypeVar("T")


class Unavailable(Exception):
    """A program or data set that a suite needs is not on this machine."""


@dataclass(frozen=True)
class Options:
    fraction: float = 1.0
    """The share of each input to use. Figures from less than the whole only show that it runs."""
    peers: frozenset[str] | None = None
    parts: frozenset[str] | None = None
    thorough: bool = False
    """Whether slow peers, too, get whole inputs."""

    def systems(self, *peers: str) -> list[str]:
        """Findling, and those of `peers` that were asked for."""
        return [
            OURS,
            *(
                peer
                for peer in peers
                if self.peers is None or peer.lower().split()[0] in self.peers
            ),
        ]

    def wants(self, part: str) -> bool:
        return self.parts is None or part in self.parts

    def for_slow_peers(self, share: float) -> float:
        """The fraction of an input on which to meet a peer that would take minutes over it all."""
        return self.fraction * (1 if self.thorough else share)

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.fraction))


def sample(items: Iterable[T], count: int) -> Sequence[T]:
    """At most `count` of the items, the same ones in every run, in their own order."""
    items = list(items)
    chosen = random.Random(SEED).sample(range(len(items)), min(count, len(items)))
    return [items[number] for number in sorted(chosen)]


def log(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)
