"""EntailmentBank as JSON.

Input: {"hypothesis": "a candle will melt", "facts": {"sent1": "a candle is wax", "sent2": "wax will melt"}}
Output:
{"steps": [{"premises": ["sent1", "sent2"], "conclusion": "hypothesis", "text": ""}]}
"""

from dataclasses import asdict
from typing import Any

from cocogen_tasks.formats.documents import items, member
from cocogen_tasks.formats.entailment import name_for, proof_reading
from cocogen_tasks.formats.json_format import TEXT, JsonFormat, Schema, list_of, object_of
from cocogen_tasks.structures.proofs import Claim, Proof, Step


class ProofJson(JsonFormat[Claim, Proof]):
    key = "steps"

    def input_document(self, given: Claim) -> dict[str, Any]:
        return {**given.sentences, "facts": given.named_facts}

    def answer_document(self, given: Claim, structure: Proof) -> dict[str, Any]:
        return {"steps": [asdict(step) for step in structure.steps]}

    def schema(self, given: Claim) -> Schema:
        return object_of(steps=list_of(object_of(premises=list_of(TEXT), conclusion=TEXT, text=TEXT)))

    def structure(self, given: Claim, document: dict[Any, Any]) -> Proof | None:
        steps = []
        for item in items(member(document, "steps", "proof")):
            premises = tuple(name_for(name) for name in items(member(item, "premises")) if isinstance(name, str))
            conclusion, text = member(item, "conclusion"), member(item, "text")
            if premises and isinstance(conclusion, str):
                steps.append(Step(premises, name_for(conclusion), text if isinstance(text, str) else ""))
        return proof_reading(given, steps).structure
