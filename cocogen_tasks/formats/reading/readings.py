"""What a text holds, and what is known of a completion beside its text."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal

from cocogen_tasks.core.structures import Structure


@dataclass(frozen=True)
class Reading(Generic[Structure]):
    """What was read from a completion.

    `structure` is None when nothing was readable. A format's `parse` sets only `structure` and `complete`.
    """

    structure: Structure | None
    complete: bool
    over_limit: bool = False
    #: What finding the answer met with, such as `several_answers`.
    flags: tuple[str, ...] = ()
    #: Whether the notation's standard parser takes the text as it is, and the schema allows it.
    well_formed: bool = False
    #: The document before any repair, if the standard parser takes it.
    as_written: Any = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class CandidateSpan:
    """A span of a text that a format can read as an answer."""

    start: int
    end: int
    reading: Reading[Any]
    #: What it states, such as its edges. By these, a quotation is told from another answer.
    parts: frozenset[Hashable]
    #: Whether it opens as the format's own answers do, such as with `Output:`.
    is_headed: bool = False
    #: Whether its parts stand among prose or bullets, as in notes.
    is_loose: bool = False
    #: What the words before it call it.
    cue: Literal["", "correction", "example"] = ""

    def moved(self, offset: int) -> "CandidateSpan":
        return replace(self, start=self.start + offset, end=self.end + offset)


class OverLimit(Exception):
    """The text holds more than any answer would."""


@dataclass(frozen=True)
class Found:
    """A span of a text, and the value that it holds. That need not be an answer."""

    start: int
    end: int
    value: Any
    #: Whether it was written to its end.
    is_closed: bool = True
    #: Whether some of the span could not be read.
    has_gaps: bool = False
    #: Whether it stands among bullets or prose, as notes do.
    is_loose: bool = False
