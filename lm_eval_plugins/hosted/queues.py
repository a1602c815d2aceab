"""One model's waiting requests: which goes next, and how fast its server lets them go."""

import random
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from cocogen_tasks.core.replies import Price, Reply
from lm_eval_plugins.hosted.failures import Failure

#: The longest that a model is waited for with no answer, in seconds: as its server says, or else by backing off.
_PATIENCE, _PATIENCE_UNTOLD = 900, 180


@dataclass(eq=False)
class PendingJob:
    """One job's requests, as the harness's instances."""

    #: Each of its batches is one request to the server, and those of a group share the start of their prompts.
    groups: Sequence[Sequence[list[Any]]]
    #: Called from the workers' threads, one at a time.
    answered: Callable[[Any, str, Reply], None]
    #: Whether an outage is an error. Else it is an empty answer.
    is_strict: bool = True
    #: It is done once nothing of the job is on its way any more.
    ended: Future[None] = field(default_factory=Future)
    error: Exception | None = None
    left: int = 0


@dataclass(eq=False)
class SamePrefix:
    """Requests that share a prefix. One goes ahead, so that the provider has cached the prefix for the rest."""

    job: PendingJob
    batches: deque[Any]
    is_led: bool = False
    is_warm: bool = False


@dataclass(eq=False)
class ModelQueue:
    """One model's waiting requests. Up to `most` are in flight, and fewer after the server has named a limit."""

    client: Any
    most: int
    price: Price | None = None
    #: Whether one request goes alone first, to show that the key and the settings are taken.
    is_careful: bool = False
    groups: list[SamePrefix] = field(default_factory=list)
    flying: int = 0
    error: Exception | None = None
    spent: float = 0.0
    #: The most that its requests of unknown cost can have cost.
    in_doubt: float = 0.0
    #: The most that its requests in flight can cost.
    reserved: float = 0.0
    #: Of its requests so far. A server may count tokens that no request shows.
    dearest: float = 0.0
    has_answered: bool = False
    _limit: float = 0.0
    _paused_until: float = 0.0
    _limited_since: float | None = None
    _pauses: int = 0

    def __post_init__(self) -> None:
        self._limit = self.most

    def start_carefully(self) -> None:
        self._limit, self.is_careful = 1, True

    @property
    def server(self) -> str:
        return urlsplit(self.client.base_url or "").netloc or str(self.client.model).partition("/")[0]

    def pause(self) -> float:
        return max(self._paused_until - time.monotonic(), 0)

    def next_group(self) -> SamePrefix | None:
        """Picks the group to send from: one whose prefix is cached, or else a new one.

        A group whose first answer is still on its way is picked only if requests are free.
        """
        if self.pause() or self.flying >= int(self._limit):
            return None
        ready = [group for group in self.groups if group.is_warm] or [
            group for group in self.groups if not group.is_led
        ]
        return next(iter(ready or ([] if self.price else self.groups)), None)

    def wants_more(self) -> bool:
        ready = sum(len(group.batches) if group.is_warm else not group.is_led for group in self.groups)
        return bool(self.error) or (ready < 2 * self.most and len(self.groups) <= 2 * self.most)

    def succeeded(self) -> None:
        """Notes an answer, and lets the limit grow by one for each round of answers."""
        self._limit = self.most if self.is_careful else min(self._limit + 1 / self._limit, self.most)
        self._limited_since, self._pauses, self.is_careful = None, 0, False
        self.has_answered = True

    def slow_down(self, failure: Failure) -> bool:
        """Halves the limit and pauses. Returns False if waiting is of no use.

        Requests that met the same limit count as one.
        """
        now, told = time.monotonic(), failure.retry_after
        if not self.pause():
            self._limit, self._pauses = max(min(self._limit, self.flying) / 2, 1), self._pauses + 1
        wait = min(2 ** (self._pauses - 1), 30) * random.uniform(0.75, 1) if told is None else max(told, 0.05)
        self._paused_until, self._limited_since = max(self._paused_until, now + wait), self._limited_since or now
        self.is_careful = False
        return self._paused_until - self._limited_since <= (_PATIENCE_UNTOLD if told is None else _PATIENCE)
