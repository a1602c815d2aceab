"""Finds the prefixes that prompts share, in tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

Tokens = NDArray[np.int32]
SHORTEST_PREFIX = 16
_LEAST_SHARE = 0.25  # of a group's tokens: a prefix that saves less is not worth its own attention call


@dataclass(frozen=True, eq=False)
class Prefix:
    """Tokens that several prompts have in common, following on those of `parent`."""

    tokens: Tokens
    rows: int
    parent: "Prefix | None" = None

    @property
    def chain(self) -> tuple["Prefix", ...]:
        return (*self.parent.chain, self) if self.parent else (self,)

    @property
    def end(self) -> int:
        return sum(len(prefix.tokens) for prefix in self.chain)


def _common(a: Tokens, b: Tokens) -> int:
    """A prompt's last token is never shared: its row needs the logits that follow it."""
    length = min(len(a), len(b)) - 1
    different = np.flatnonzero(a[:length] != b[:length])
    return int(different[0]) if len(different) else length


def share(prompts: Sequence[Tokens]) -> list[tuple[int, Prefix | None]]:
    """Each prompt's index and prefix, in an order in which prompts with the same prefix stand together."""
    order = sorted(range(len(prompts)), key=lambda index: prompts[index].tobytes())
    common = np.array([_common(prompts[a], prompts[b]) for a, b in pairwise(order)], dtype=int)

    def saved(start: int, stop: int) -> int:
        return int(common[start : stop - 1].min()) * (stop - start - 1) if stop - start > 1 else 0

    groups: list[tuple[list[int], Prefix | None]] = []
    alone: list[int] = []
    pending = [(0, len(order))] if order else []
    while pending:
        start, stop = pending.pop()
        members = order[start:stop]
        if len(members) == 1:
            alone += members
            continue
        length = int(common[start : stop - 1].min())
        parts = list(pairwise([start, *(start + 1 + np.flatnonzero(common[start : stop - 1] == length)), stop]))
        worth = max(sum(saved(*part) for part in parts), _LEAST_SHARE * sum(len(prompts[i]) for i in members))
        if length >= SHORTEST_PREFIX and saved(start, stop) >= worth:
            groups.append((members, Prefix(prompts[members[0]][:length], len(members))))
        else:
            pending += parts
    return [pair for members, prefix in [*groups, (alone, None)] for pair in _within(prompts, members, prefix)]


def _within(prompts: Sequence[Tokens], members: list[int], prefix: Prefix | None) -> list[tuple[int, Prefix | None]]:
    """Longest first, so that a batch's rows are of like length. Samples of one prompt share the rest of it too."""
    placed: list[tuple[int, Prefix | None]] = []
    ordered = sorted(members, key=lambda index: (-len(prompts[index]), prompts[index].tobytes()))
    for _, group in groupby(ordered, key=lambda index: prompts[index].tobytes()):
        samples = list(group)
        rest = prompts[samples[0]][prefix.end if prefix else 0 : -1]
        own = Prefix(rest, len(samples), prefix) if len(samples) > 1 and len(rest) >= SHORTEST_PREFIX else prefix
        placed += [(index, own) for index in samples]
    return placed
