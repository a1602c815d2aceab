"""What EntailmentBank's code and text formats share."""

from collections.abc import Sequence

from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Claim, Proof, ProofCodec, name_for
from cocogen_tasks.formats.items import Item, ItemFormat


class ProofItems(ItemFormat[Claim, Proof]):
    codec = ProofCodec()

    def is_complete(self, given: Claim, items: Sequence[Item]) -> bool:
        return any(name_for(step["conclusion"] or "") == HYPOTHESIS for step in self.document(given, items)["steps"])
