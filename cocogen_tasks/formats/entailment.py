"""What the EntailmentBank formats share."""

import re
from collections.abc import Sequence

from cocogen_tasks.formats.base import Reading
from cocogen_tasks.structures.proofs import FACT, HYPOTHESIS, Claim, Proof, Step

_NUMBERED = re.compile(r"(sent(?:ence)?|fact|int)[ _]?([0-9]{1,9})")


def name_for(written: str) -> str:
    """`sent1` for `Sent 1`, `sent_1` and `fact1` too."""
    name = written.strip().lower()
    if numbered := _NUMBERED.fullmatch(name):
        return f"{'int' if numbered[1] == 'int' else FACT}{numbered[2]}"
    return name


def proof_reading(given: Claim, steps: Sequence[Step]) -> Reading[Proof]:
    complete = any(step.conclusion == HYPOTHESIS for step in steps)
    return Reading(Proof.of(given, steps) if steps else None, complete)
