"""A proof as the data and the official scorer's file write it: `sent1 & sent2 -> int1: its words; ...`."""

import re

from cocogen_tasks.benchmarks.entailmentbank.codec import AND, name_for
from cocogen_tasks.benchmarks.entailmentbank.structures import Step
from cocogen_tasks.formats.items import ARROW

_NAME = re.compile(r"[a-z]+[ _]?[0-9]{1,9}|hypothesis", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(?:[-*]|\d+[.)]) ")
_DECORATION = " \t*`\"'.()"


def read_steps(text: str) -> list[Step]:
    """What is no step is passed over, as it is by the official scorer."""
    return [step for item in re.split(r"[;\n]", text) if (step := read_step(item) or _garbled_step(item))]


def _garbled_step(item: str) -> Step | None:
    """The official scorer takes any text for a name, so a garbled premise is a wrong one, and its step stands."""
    premises, *after = item.partition(":")[0].split(" -> ")
    return Step(tuple(map(str.strip, premises.split("&"))), after[0].strip()) if len(after) == 1 else None


def read_step(item: str) -> Step | None:
    before, *after = re.split(ARROW, item, maxsplit=1)
    if not after:
        return None
    listed = re.split("[:=]", _BULLET.sub("", before))[-1]  # after any label
    conclusion, _, words = after[0].partition(":")
    names = [name.strip(_DECORATION) for name in (*re.split(AND, listed), conclusion)]
    if not all(map(_NAME.fullmatch, names)):
        return None
    return Step(tuple(map(name_for, names[:-1])), name_for(names[-1]), words.strip())
