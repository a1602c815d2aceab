"""What EntailmentBank's code and text formats share."""

from collections.abc import Sequence

from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Proof, ProofCodec, ProofQuery, name_for
from cocogen_tasks.formats.items import Item, ItemFormat


class ProofItems(ItemFormat[ProofQuery, Proof]):
    codec = ProofCodec()

    def is_complete(self, given: ProofQuery, items: Sequence[Item]) -> bool:
        return any(name_for(step["conclusion"] or "") == HYPOTHESIS for step in self.document(given, items)["steps"])
