"""The official scorer's file: a proof on each line, for each row of the split in order."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import Split
from cocogen_tasks.benchmarks.entailmentbank.data import PROOF_LABEL
from cocogen_tasks.benchmarks.entailmentbank.formats.text import write_steps
from cocogen_tasks.benchmarks.entailmentbank.steps import read_steps
from cocogen_tasks.benchmarks.entailmentbank.structures import Proof
from cocogen_tasks.benchmarks.origin import Submission
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.rows import in_order
from cocogen_tasks.files.text import numbered_lines


class Predictions(Submission):
    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        rows = []
        for number, line in numbered_lines(path):
            _, label, proof = line.partition(PROOF_LABEL)
            if label:
                rows.append(read_steps(proof))
            elif rows and line.strip('\t,; "'):  # above the first proof it is a title
                raise CocogenError(f"{path}, line {number}: expected {PROOF_LABEL}, and found {line[:80]!r}.")
        if not rows:
            raise CocogenError(f"{path} has no line that starts with {PROOF_LABEL}, and no columns id and completion.")
        steps = in_order(path, rows, list(split.by_id), split_name)
        return {name: Proof.of(split.by_id[name].input, own) if own else None for name, own in steps.items()}

    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        proofs = (write_steps(structures.get(one.id, Proof()).steps).replace("\t", " ") for one in split.examples)
        return "".join(f"{PROOF_LABEL} {proof}\n" for proof in proofs)
