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

import ast
import re

from cocogen_tasks.answers.marks import STOP
from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.entailment import name_for, proof_reading
from cocogen_tasks.formats.spelling import lines, literal
from cocogen_tasks.formats.statements import arguments, assignment, name_of, statements, text_of
from cocogen_tasks.structures.proofs import HYPOTHESIS, Claim, Proof, Step


class ProofCode(Format[Claim, Proof]):
    name = "code"
    opening = r"def prove ?\("
    subject = r"hypothesis[ \t]*=[ \t]*([\"'].*)"
    stops = (STOP, "\ndef prove")

    def query(self, given: Claim) -> str:
        texts = given.sentences | given.named_facts
        return f"def prove():{lines((f'{name} = {literal(text)}' for name, text in texts.items()), 4)}\n\n    # proof"

    def target(self, given: Claim, structure: Proof) -> str:
        return lines(map(_statement, structure.steps), 4) + "\n"

    def parse(self, given: Claim, answer: str) -> Reading[Proof]:
        steps: list[Step] = []
        for statement in statements(answer):
            match statement, assignment(statement):
                case _, (name, ast.Call() as called):
                    _add_step(steps, called, name_for(name))
                case ast.Return(ast.Call() as called), _:
                    _add_step(steps, called, HYPOTHESIS)
                case ast.Expr(ast.Call() as called) | ast.Assert(ast.Call() as called), _:
                    _add_step(steps, called, None)
        return proof_reading(given, steps)


def _statement(step: Step) -> str:
    premises = f"[{', '.join(step.premises)}]"
    if step.conclusion == HYPOTHESIS:
        return f"return infer({premises}, {HYPOTHESIS})"
    return f"{step.conclusion} = infer({premises}, {literal(step.text)})"


def _add_step(steps: list[Step], called: ast.Call, conclusion: str | None) -> None:
    """Premises may stand without a list, in quotes, or as calls of their own."""
    premises, text = [], ""
    for argument in arguments(called):
        is_list = isinstance(argument, ast.List | ast.Tuple | ast.Set)
        for part in getattr(argument, "elts", [argument]):
            written = text_of(part)
            if isinstance(part, ast.Call):
                premises.append(inner := f"inner{part.lineno}_{part.col_offset}_{len(steps)}")
                _add_step(steps, part, inner)
            elif written is not None and not is_list and (premises or not re.fullmatch(r"\w+\d", written)):
                text = written
            elif (name := name_for(name_of(part) or written or "")) == HYPOTHESIS and not is_list:
                conclusion = HYPOTHESIS
            elif name:
                premises.append(name)
    if premises and conclusion:
        steps.append(Step(tuple(premises), conclusion, text))
