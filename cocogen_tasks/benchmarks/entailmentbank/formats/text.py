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

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.entailmentbank.formats import ProofItems
from cocogen_tasks.benchmarks.entailmentbank.structures import AND, Proof, ProofQuery, Step
from cocogen_tasks.formats.items import ARROW, Item, of_kind
from cocogen_tasks.formats.reading.marks import STOP, one_line
from cocogen_tasks.formats.spelling import lines

_NAME = r"(?:(?:sent(?:ence)?|fact|int) ?|[a-z]+_?)[0-9]{1,9}\b|hypothesis\b"
_REMARK = r"(?: ?\([^()\n]{0,300}\))?"
_PREMISES = rf"\b(?P<premise>{_NAME})(?:{_REMARK}(?: *(?:{AND}))+ *(?P<premise>{_NAME})){{0,100}}{_REMARK}\)?{ARROW}"
_NEXT = rf"[;\n]|[.,] +{_PREMISES.replace('?P<premise>', '?:')}"
_WORDS = rf"(?: ?:(?P<words>[^;\n]{{0,2000}}?)(?={_NEXT})| ?\((?P<words>[^()\n]*)\)|(?! ?[:(]|\s*\Z))"
# Nothing shows that the text's very last words were written to their end, so that step goes, as it would in code.
_STEP = rf"(?i:{_PREMISES}(?:(?P<key>hypothesis)\b(?: ?:[^;\n<]*)?|(?P<key>{_NAME}){_WORDS}))"


class ProofText(ProofItems):
    name = "text"
    loses = "A conclusion's line breaks, outer spaces and marks, and all of its words after a `;`."
    opening = r"Hypothesis:"
    subject = r"Hypothesis:(.*)(?=\n(?:.*\n){0,3}?\W*sent1:)"
    answer_like = rf"\d\W{{0,3}}{ARROW}|{ARROW}\W{{0,3}}(?:int|hypothesis)|(?:sent|int)\d+ ?&"
    is_python = False
    input_like = r"\bsent\d+ ?[:=]"
    stops = (STOP, "\nHypothesis:")

    def query(self, given: ProofQuery) -> str:
        head = {name.title(): text for name, text in given.sentences.items()}
        rows = [f"{name}: {one_line(text)}" for name, text in (head | given.named_facts).items()]
        return lines([*rows, "Proof:"]).lstrip()

    def target(self, given: ProofQuery, structure: Proof) -> str:
        return f"\n{write_steps(structure.steps)}\n"

    def patterns(self, given: ProofQuery) -> Mapping[str, str]:
        return {"frame": r"(?P<head>\bProof:)", "step": _STEP}

    def document(self, given: ProofQuery, items: Sequence[Item]) -> Any:
        return {
            "steps": [
                {"premises": item.groups["premise"], "conclusion": item["key"], "text": item["words"].strip()}
                for item in of_kind(items, "step")
            ]
        }


def write_steps(steps: Iterable[Step]) -> str:
    written = []
    for step in steps:
        words = f": {one_line(step.text).replace(';', ',')}" if step.text else ""
        written.append(f"{' & '.join(step.premises)} -> {step.conclusion}{words};")
    return " ".join(written)
