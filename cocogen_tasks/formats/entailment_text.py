"""EntailmentBank as flat text, with the proof written as the data writes it.

Hypothesis: a candle will melt when it is heated
Question: What happens to a candle in a hot car?
Answer: it melts
sent1: a candle is made of wax
sent2: wax is a kind of solid
sent3: solids melt when they are heated
Proof:
sent2 & sent3 -> int1: wax melts when it is heated; int1 & sent1 -> hypothesis;
"""

import re
from collections.abc import Iterable

from cocogen_tasks.answers.marks import STOP, one_line
from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.entailment import name_for, proof_reading
from cocogen_tasks.formats.spelling import lines
from cocogen_tasks.structures.proofs import HYPOTHESIS, Claim, Proof, Step

_ARROW = re.compile(r"--?>|=>|\u2192|\u27f6")
_NAME = re.compile(r"[a-z]+[ _]?[0-9]{1,9}|hypothesis", re.IGNORECASE)
_AND = re.compile(r"[&,+]|\band\b")
_BULLET = re.compile(r"^\s*(?:[-*]|\d+[.)]) ")
_DECORATION = " \t*`\"'.()"


class ProofText(Format[Claim, Proof]):
    name = "text"
    loses = "A conclusion's line breaks, outer spaces and marks, and all of its words after a `;`."
    opening = r"Hypothesis:"
    subject = r"Hypothesis:(.*)"
    stops = (STOP, "\nHypothesis:")

    def query(self, given: Claim) -> str:
        head = {name.title(): text for name, text in given.sentences.items()}
        rows = [f"{name}: {one_line(text)}" for name, text in (head | given.named_facts).items()]
        return lines([*rows, "Proof:"]).lstrip()

    def target(self, given: Claim, structure: Proof) -> str:
        return f"\n{write_steps(structure.steps)}\n"

    def parse(self, given: Claim, answer: str) -> Reading[Proof]:
        *ended, last = re.split(r"[;\n]", answer)
        # Nothing shows that the very last step was written to its end, so it goes, as it would in code.
        final = [step for step in read_steps(last) if step.conclusion == HYPOTHESIS]
        return proof_reading(given, read_steps(";".join(ended)) + final)


def write_steps(steps: Iterable[Step]) -> str:
    written = []
    for step in steps:
        words = f": {one_line(step.text).replace(';', ',')}" if step.text else ""
        written.append(f"{' & '.join(step.premises)} -> {step.conclusion}{words};")
    return " ".join(written)


def read_steps(text: str) -> list[Step]:
    """What is no step is passed over, as it is by the official scorer."""
    return [step for item in re.split(r"[;\n]", text) if (step := read_step(item))]


def read_step(item: str) -> Step | None:
    before, *after = _ARROW.split(item, maxsplit=1)
    if not after:
        return None
    listed = re.split("[:=]", _BULLET.sub("", before))[-1]  # after any lead-in
    conclusion, _, words = after[0].partition(":")
    names = [name.strip(_DECORATION) for name in (*_AND.split(listed), conclusion)]
    if not all(map(_NAME.fullmatch, names)):
        return None
    return Step(tuple(map(name_for, names[:-1])), name_for(names[-1]), words.strip())
