"""Finds the prefixes that prompts share, in tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Tokens = NDArray[np.int32]
SHORTEST_PREFIX = 16
#: A prefix costs an attention call at every step of its rows. So it must save this many tokens, and this many a row.
_LEAST_SAVED, _LEAST_SAVED_A_ROW = 128, 4


@dataclass(frozen=True, eq=False)
class Prefix:
    """A stretch of tokens that several prompts have in common, following those of `parent`."""

    tokens: Tokens
    parent: "Prefix | None" = None

    @cached_property
    def chain(self) -> tuple["Prefix", ...]:
        return (*self.parent.chain, self) if self.parent else (self,)

    @cached_property
    def end(self) -> int:
        return sum(len(prefix.tokens) for prefix in self.chain)


def _common(a: Tokens, b: Tokens) -> int:
    """Counts the tokens that two prompts share. The last is never shared, since its row needs the logits after it."""
    length = min(len(a), len(b)) - 1
    different = np.flatnonzero(a[:length] != b[:length])
    return int(different[0]) if len(different) else length


def share(prompts: Sequence[Tokens]) -> list[tuple[int, Prefix | None]]:
    """Finds each prompt's shared prefix, and orders the prompts so that those with one prefix stand together.

    Prefixes form a tree: instructions that all prompts have, then each choice of shots, then a query that has votes.
    """
    order = sorted(range(len(prompts)), key=lambda index: prompts[index].tobytes())
    common = np.array([_common(prompts[a], prompts[b]) for a, b in pairwise(order)], dtype=int)
    members: dict[Prefix | None, list[int]] = {None: []}
    pending: list[tuple[int, int, Prefix | None]] = [(0, len(order), None)] if order else []
    while pending:
        start, stop, prefix = pending.pop()
        if stop - start == 1:
            members[prefix].append(order[start])
            continue
        length = int(common[start : stop - 1].min())
        further = prompts[order[start]][prefix.end if prefix else 0 : length]
        # Neighbours that go on alike can share a longer prefix instead, so this one saves them nothing.
        saved = len(further) * np.count_nonzero(common[start : stop - 1] < length + SHORTEST_PREFIX)
        if len(further) >= SHORTEST_PREFIX and saved >= max(_LEAST_SAVED, _LEAST_SAVED_A_ROW * (stop - start)):
            members[prefix := Prefix(further, prefix)] = []
        cuts = start + 1 + np.flatnonzero(common[start : stop - 1] == length)
        pending += [(first, last, prefix) for first, last in pairwise([start, *cuts, stop])]
    # Longest first, so that a batch's rows are of like length.
    return [
        (index, prefix)
        for prefix, indices in members.items()
        for index in sorted(indices, key=lambda index: -len(prompts[index]))
    ]
