"""A sentence for the reader, with a kind by which code can choose it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    # What a verdict says
    "choice",  # the recommended contestant, with its price and its risk
    "cheaper",  # the cheapest that might be as good
    "floor",  # that an answer with no model does as well
    "standing",  # who beats whom
    "advice",  # how many more examples would settle it
    "race",  # why a race stopped a contestant
    "rows",  # that the scores are not on all rows or fields, or that some rows repeat others
    "margin",  # that the usual margin may not suit the scores
    "narrower",  # the answer to a narrower question, such as which format is best
    # What a summary adds
    "labels",  # that some labels are in doubt
    "rule",  # that a field's rule is too strict for anyone to meet
    "failure",  # what fails most
    "thinking",  # how many answers had thinking
    "expense",  # the tokens that an example takes
    # Why a score or a gap may mislead
    "data",  # the examples are not the published ones, or no fair sample of them
    "answers",  # some answers are missing, or the server refused or changed some requests
    "setting",  # two contestants were asked or scored in different ways
    "omission",  # one format's prompt shows less than another's
    "parsed",  # far more of one contestant's answers could be read
    "reading",  # the gap changes without the answers that were unreadable or repaired
    "tuned",  # a prompt was edited and run again on the same rows
    "one_prompt",  # the result holds for one draw of shots only
    "untested",  # a contestant has no part in the verdict or the gate
]


@dataclass(frozen=True)
class Note:
    kind: Kind
    text: str


def texts(notes: Iterable[Note]) -> list[str]:
    """Gives the text of each note, and none twice."""
    return list(dict.fromkeys(note.text for note in notes))
