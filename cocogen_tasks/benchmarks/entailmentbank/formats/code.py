"""EntailmentBank as a function, in which each conclusion is computed from facts and earlier conclusions.

def prove():
    hypothesis = "a candle will melt when it is heated"
    question = "What happens to a candle in a hot car?"
    answer = "it melts"
    sent1 = "a candle is made of wax"
    sent2 = "wax is a kind of solid"
    sent3 = "solids melt when they are heated"

    # proof
    int1 = infer([sent2, sent3], "wax melts when it is heated")
    return infer([int1, sent1], hypothesis)
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.entailmentbank.formats import ProofItems
from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Proof, ProofQuery, Step, name_for
from cocogen_tasks.formats.items import ARGUMENTS, Item, arguments_of, of_kind
from cocogen_tasks.formats.reading.documents import Bare
from cocogen_tasks.formats.reading.marks import STOP
from cocogen_tasks.formats.spelling import lines, literal

_STEP = rf"\b(?:(?P<key>\w++) ?= ?[\w.]++|(?P<key>return) +[\w.]++|(?:assert +)?infer){ARGUMENTS}"


class ProofCode(ProofItems):
    name = "code"
    opening = r"def prove ?\("
    subject = r"hypothesis[ \t]*=[ \t]*([\"'].*)"
    answer_like = r"\binfer\W{0,2}\w*\d"
    input_like = r"\bsent\d+ ?[:=]"
    stops = (STOP, "\ndef prove")

    def query(self, given: ProofQuery) -> str:
        texts = given.sentences | given.named_facts
        return f"def prove():{lines((f'{name} = {literal(text)}' for name, text in texts.items()), 4)}\n\n    # proof"

    def target(self, given: ProofQuery, structure: Proof) -> str:
        return lines(map(_statement, structure.steps), 4) + "\n"

    def patterns(self, given: ProofQuery) -> Mapping[str, str]:
        return {"step": _STEP}

    def document(self, given: ProofQuery, items: Sequence[Item]) -> Any:
        steps: list[dict[str, Any]] = []
        for item in of_kind(items, "step"):
            _add_step(steps, arguments_of(item), HYPOTHESIS if item["key"] == "return" else item["key"] or None)
        return {"steps": steps}


def _statement(step: Step) -> str:
    premises = f"[{', '.join(step.premises)}]"
    if step.conclusion == HYPOTHESIS:
        return f"return infer({premises}, {HYPOTHESIS})"
    return f"{step.conclusion} = infer({premises}, {literal(step.text)})"


def _add_step(steps: list[dict[str, Any]], arguments: Sequence[Any], conclusion: str | None) -> None:
    """Adds the step of one call to `steps`. Premises may stand without a list, in quotes, or as calls of their own."""
    premises, text = [], ""
    for argument in arguments:
        is_list = isinstance(argument, list)
        for part in argument if is_list else [argument]:
            if isinstance(part, tuple):
                _add_step(steps, part, None)
                premises.append(inner := f"inner{len(steps)}")
                steps[-1]["conclusion"] = inner
            elif type(part) is str and not is_list and (premises or not re.fullmatch(r"\w+\d", part)):
                text = part
            elif isinstance(part, Bare) and name_for(part) == HYPOTHESIS and not is_list:
                conclusion = HYPOTHESIS
            else:
                premises.append(part)
    steps.append({"premises": premises, "conclusion": conclusion, "text": text})
