"""EntailmentBank's published files, the readers of their proofs and of a user's own, and the official scorer's file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.entailmentbank.formats.text import write_steps
from cocogen_tasks.benchmarks.entailmentbank.metrics import FAULTS, faults
from cocogen_tasks.benchmarks.entailmentbank.structures import AND, Proof, ProofQuery, Step, name_for
from cocogen_tasks.benchmarks.origin import Split, Submission
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.examples import as_list, as_text, as_texts, gather_examples, require
from cocogen_tasks.files.records import Record, read_records
from cocogen_tasks.files.rows import in_order
from cocogen_tasks.files.sources import Source
from cocogen_tasks.files.text import numbered_lines
from cocogen_tasks.formats.items import ARROW

_FOLDER = "allenai/entailment_bank/daac2fdb7ab52ec3ef8f2953f59288c1edd7c2f0/data/processed_data/angles"
_CHECKSUMS = {
    "task_1/train.jsonl": "620f31c45f6c906012f27f926b1e9a1ed31573a463b0ed7ff842d84f1e42b713",
    "task_1/dev.jsonl": "48a6469a31f9cff23844c05d21e3345ddcbc474aeb48617cbc8162dafade2e8c",
    "task_1/test.jsonl": "1d984d5f7694f9b77f3087d9b5eb48d32e592c9e7b17826ad2ab664f68e8e82f",
    "task_2/train.jsonl": "80dfafd7242d1659426fe8c192d30da9ed6492d855fcdf51e505700802aadb56",
    "task_2/dev.jsonl": "61a1e84d3df6918e9db2d99647918876af02804e89985dfe23b2eaa7ed46a2ae",
    "task_2/test.jsonl": "456a288664d9ee5e408eea3f1f3df35ff3da3fa37c6ccbc6af6b14825ef13397",
}
SOURCES = {f"entailmentbank/{name}": Source(f"{_FOLDER}/{name}", checksum) for name, checksum in _CHECKSUMS.items()}


PROOF_LABEL = "$proof$ ="
_COLUMNS = ("hypothesis", "facts", "proof")
_SLOT = re.compile(r"(?:^| ; )\$(\w+)\$ = ")
_FACT = re.compile(r"(?:^|\s)sent(\d+): ")


def read_file(path: Path) -> list[Example[ProofQuery, Proof]]:
    problems = Problems()
    records = ((line, _without_published_id(record)) for line, record in read_records(path, _COLUMNS, problems))
    return gather_examples(path, records, read_record, problems)


def _without_published_id(record: Record) -> Record:
    """Drops a published row's id, which names its question. One question has two rows."""
    return record if "facts" in record else record | {"id": None}


def own_schema(record: Record) -> Record:
    """Unpacks a published record, which has the facts in one `context` and may have all fields in one `input`."""
    if "input" in record and "hypothesis" not in record:
        _, *slots = _SLOT.split(as_text("input", record["input"]))
        record = dict(zip(slots[::2], slots[1::2], strict=True)) | {"proof": record.get("output")}
    if "context" in record and "facts" not in record:
        _, *parts = _FACT.split(as_text("context", record["context"]))
        facts = dict(sorted(zip(map(int, parts[::2]), parts[1::2], strict=True)))
        if list(facts) != list(range(1, len(parts) // 2 + 1)):
            raise CocogenError("context must have each of sent1:, sent2: and so on once.")
        record = record | {"facts": list(facts.values())}
    return record


def read_claim(record: Record) -> ProofQuery:
    record = own_schema(record)
    require(record, "hypothesis", "facts")
    background = {name: as_text(name, record[name]) for name in ("question", "answer") if record.get(name)}
    return ProofQuery(as_text("hypothesis", record["hypothesis"]), as_texts("facts", record["facts"]), **background)


def read_record(record: Record) -> tuple[ProofQuery, Proof]:
    require(record := own_schema(record), *_COLUMNS)
    given, steps, problems = read_claim(record), [], Problems()
    for item in as_list("proof", record["proof"], separators=";"):
        if step := read_step(as_text("a step", item)):
            steps.append(step)
        else:
            problems.found.append(f"a step must look like sent1 & sent2 -> int1: its words, and one is {item!r}.")
    proof = Proof.of(given, steps)
    if not problems.found:
        wrong = [FAULTS[name] for name in faults(given, proof) if name != "unused_conclusion"]
        problems.found += [f"the proof is unsound. {text}" for text in wrong] if steps else ["proof is empty."]
    problems.raise_any()
    return given, proof


_NAME = re.compile(r"[a-z]+[ _]?[0-9]{1,9}|hypothesis", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(?:[-*]|\d+[.)]) ")
_DECORATION = " \t*`\"'.()"


def read_steps(text: str) -> list[Step]:
    """Reads a proof such as `sent1 & sent2 -> int1: words;`. Like the official scorer, it skips what is no step."""
    return [step for item in re.split(r"[;\n]", text) if (step := read_step(item) or _garbled_step(item))]


def _garbled_step(item: str) -> Step | None:
    """Reads a step with garbled names, which the official scorer counts as a wrong step."""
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


class ProofPredictions(Submission):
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
        return {
            name: Proof.of(split.by_id[name].input, proof_steps) if proof_steps else None
            for name, proof_steps in steps.items()
        }

    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        proofs = (
            write_steps(structures.get(example.id, Proof()).steps).replace("\t", " ") for example in split.examples
        )
        return "".join(f"{PROOF_LABEL} {proof}\n" for proof in proofs)
