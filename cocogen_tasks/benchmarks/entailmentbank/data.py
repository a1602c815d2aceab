"""Claims and their proofs from records: in the schema of users' own data, or in a published layout."""

import re
from pathlib import Path

from cocogen_tasks.benchmarks.entailmentbank.metrics import FAULTS, faults
from cocogen_tasks.benchmarks.entailmentbank.steps import read_step
from cocogen_tasks.benchmarks.entailmentbank.structures import Claim, Proof
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.examples import as_list, as_text, as_texts, gather_examples, require
from cocogen_tasks.files.records import Record, read_records

PROOF_LABEL = "$proof$ ="
_COLUMNS = ("hypothesis", "facts", "proof")
_SLOT = re.compile(r"(?:^| ; )\$(\w+)\$ = ")
_FACT = re.compile(r"(?:^|\s)sent(\d+): ")


def read_file(path: Path) -> list[Example[Claim, Proof]]:
    problems = Problems()
    records = ((line, _without_published_id(record)) for line, record in read_records(path, _COLUMNS, problems))
    return gather_examples(path, records, read_record, problems)


def _without_published_id(record: Record) -> Record:
    """It names the question, and one question has two rows."""
    return record if "facts" in record else record | {"id": None}


def own_schema(record: Record) -> Record:
    """The published layouts hold the facts in one `context`, and may hold all fields in one `input`."""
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


def read_claim(record: Record) -> Claim:
    record = own_schema(record)
    require(record, "hypothesis", "facts")
    background = {name: as_text(name, record[name]) for name in ("question", "answer") if record.get(name)}
    return Claim(as_text("hypothesis", record["hypothesis"]), as_texts("facts", record["facts"]), **background)


def read_record(record: Record) -> tuple[Claim, Proof]:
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
