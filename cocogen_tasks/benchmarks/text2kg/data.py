"""Text2KGBench's published files, the readers of their layout, and the official scorer's file."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.origin import Split, Submission
from cocogen_tasks.benchmarks.text2kg.structures import Ontology, Sentence, graph_of, relation_name
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example, Graph, Triple
from cocogen_tasks.files.examples import as_list, as_text, gather_examples, normalized, require
from cocogen_tasks.files.folders import SUFFIXES, LocalFolder
from cocogen_tasks.files.records import Record, is_json, read_id, read_json, read_records
from cocogen_tasks.files.sources import Source

_FOLDER = "cenguix/Text2KGBench/50a3d255371b8817cdff70fd88459ac82b339cfe/data"


def sources_of(corpus: str) -> dict[str, Source]:
    rows = map(str.split, Path(__file__).with_name("checksums.txt").read_text(encoding="utf-8").splitlines())
    return {
        f"text2kgbench/{name}": Source(f"{_FOLDER}/{name}", checksum)
        for checksum, name in rows
        if name.startswith(corpus)
    }


FOLDERS = {"test": "ground_truth", "train": "train"}
_ONE_TRIPLE = ("sub_label", "rel_label", "obj_label")
Sentences = list[Example[Sentence, Graph]]


class OntologyFolder(LocalFolder):
    """A folder with `ontologies`, `ground_truth` and perhaps `train`, directly or under the corpus's name."""

    def __init__(self, root: Path, family: str) -> None:
        places = [root, root / family, root / Path(family).name]
        super().__init__(next((place for place in places if (place / "ontologies").is_dir()), root))
        self.splits = [split for split, name in FOLDERS.items() if (self.root / name).is_dir()]

    def check(self, split: str) -> None:
        self.files("ontologies")
        self.files(FOLDERS.get(split, split))

    def files(self, part: str) -> list[Path]:
        found = sorted(path.name for path in (self.root / part).glob("[!.]*") if path.suffix.lower() in SUFFIXES)
        if not found:
            raise CocogenError(
                f"{self.root / part} has no files. The data needs the folders ontologies and ground_truth, "
                "and train unless you give --shots 0."
            )
        return [self.file(f"{part}/{name}") for name in found]

    def split_file(self, split: str, *published_names: str) -> Path:
        return self.root / FOLDERS[split]


def read_ontology(content: Any, usual_id: str = "ontology") -> Ontology:
    """Reads an ontology. A relation names its concepts by their `qid`, or by their label."""
    if not isinstance(content, dict) or not content.get("relations"):
        raise CocogenError("an ontology is an object with concepts and relations, and this has no relations.")
    concepts, relations = (as_list(name, content.get(name, [])) for name in ("concepts", "relations"))
    if not all(isinstance(entry, dict) and entry.get("label") for entry in (*concepts, *relations)):
        raise CocogenError("each concept and each relation must be an object with a label.")
    labels = [normalized(_as_given("a label", concept["label"])) for concept in concepts]
    by_qid = {str(concept.get("qid")): label for concept, label in zip(concepts, labels, strict=True)}

    def concept(name: Any) -> str:
        # Some of Wikidata's ids are of no listed concept, and would tell a model nothing.
        text = normalized(str(name or ""))
        return by_qid.get(text, "" if text[:1] == "Q" and text[1:].isdecimal() else text)

    typed = (
        (
            _relation(_as_given("a label", relation["label"])),
            concept(relation.get("domain")),
            concept(relation.get("range")),
        )
        for relation in relations
    )
    return Ontology(read_id(content.get("id") or usual_id), tuple(labels), tuple(dict.fromkeys(typed)))


def ontology_record(ontology: Ontology) -> Record:
    relations = [dict(zip(("label", "domain", "range"), relation, strict=True)) for relation in ontology.relations]
    return {
        "id": ontology.id,
        "concepts": [{"label": concept} for concept in ontology.concepts],
        "relations": relations,
    }


def _as_given(name: str, value: Any) -> str:
    """Checks a text and leaves it untidied, since the official scorer compares letter for letter."""
    as_text(name, value)
    return str(value).encode(errors="replace").decode()


def _relation(label: str) -> str:
    return relation_name(normalized(label))


def read_triples(value: Any) -> list[Triple]:
    """Reads triples, each of which is `[subject, relation, object]` or an object with `sub`, `rel` and `obj`."""
    triples = []
    for item in as_list("triples", value or []):
        parts = [item.get(name) for name in ("sub", "rel", "obj")] if isinstance(item, dict) else item
        parts = [part.strip() for part in parts.split(";")] if isinstance(parts, str) else parts
        is_sound = isinstance(parts, list | tuple) and all(isinstance(part, str | int | float) for part in parts)
        if not is_sound or len(parts) != 3:
            raise CocogenError(f"a triple has sub, rel and obj, or is a list of those three, and one is {item!r}.")
        triples.append((str(parts[0]), str(parts[1]), str(parts[2])))
    return triples


def read_row(record: Record, ontology: Ontology) -> tuple[Sentence, Graph]:
    """Reads a sentence and its triples. TekGen's training rows have one triple each, in fields of their own."""
    require(record, "sent")
    is_single = "triples" not in record and "rel_label" in record
    require(record, *(_ONE_TRIPLE if is_single else ["triples"]), may_be_empty=True)
    triples = read_triples([[record[name] for name in _ONE_TRIPLE]] if is_single else record["triples"])
    named = ((subject, _relation(relation), value) for subject, relation, value in triples)
    return Sentence(_as_given("sent", record["sent"]), ontology), graph_of(named)


def read_examples(ontology_files: Sequence[Path], files: Sequence[Path]) -> Sentences:
    """Reads the sentences. A file's name starts with the id of its ontology, unless there is only one."""
    problems, ontologies, examples = Problems(), dict[str, Ontology](), dict[str, Example[Sentence, Graph]]()
    for path in ontology_files:
        with problems.at():
            content = read_json(path)
            with problems.at(str(path)):
                ontology = read_ontology(content, path.stem)
                if ontologies.setdefault(ontology.id, ontology) is not ontology:
                    raise CocogenError(f"another ontology has the id {ontology.id} too.")
    problems.raise_any()
    for path in files:
        with problems.at():
            for example in _read_file(path, _ontology_for(path, ontologies)):
                if examples.setdefault(example.id, example) is not example:
                    raise CocogenError(f"{path}: the id {example.id!r} is in another file too.")
    problems.raise_any()
    return list(examples.values())


def _ontology_for(path: Path, ontologies: dict[str, Ontology]) -> Ontology:
    names = [name for name in ontologies if f"{path.stem}_".startswith(f"{name}_") or len(ontologies) == 1]
    if not names:
        raise CocogenError(f"The name of {path} must start with the id of an ontology: {', '.join(ontologies)}.")
    return ontologies[max(names, key=len)]


def _read_file(path: Path, ontology: Ontology) -> Sentences:
    problems = Problems()
    records = (
        (line, record | {"id": record.get("id") or f"{path.stem}_{number}", "ontology": ontology.id})
        for number, (line, record) in enumerate(read_records(path, ["sent"], problems), 1)
    )
    return gather_examples(path, records, lambda record: read_row(record, ontology), problems, ["ontology"])


def by_sentence(examples: Iterable[Example[Sentence, Graph]]) -> Sentences:
    """Joins the rows that repeat a sentence, so that a shot shows all of its triples."""
    merged: dict[tuple[str, str], Example[Sentence, Graph]] = {}
    for example in examples:
        first = merged.get(key := (example.input.ontology.id, example.input.text), example)
        merged[key] = Example(first.id, first.input, Graph.of([*first.gold.edges, *example.gold.edges]), first.tags)
    return list(merged.values())


class Triples(Submission):
    suffix = ".jsonl"
    may_lack_rows = True

    def is_one(self, path: Path) -> bool:
        return not is_json(path) or any("triples" in row for _, row in islice(read_records(path, ()), 1))

    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        """Reads each id's triples. Of two rows with one id the last counts, as it does officially."""
        found, problems = {}, Problems()
        for line, record in read_records(path, ("id", "triples"), problems):
            with problems.at(f"{path}, line {line}"):
                require(record, "id", "triples", may_be_empty=True)
                if (name := read_id(record["id"])) not in split.by_id:
                    raise CocogenError(f"unknown id {name!r}: the {split_name} split has no such id.")
                found[name] = graph_of(read_triples(record["triples"]))
        problems.raise_any()
        return found

    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        rows = ({"id": name, "triples": structures[name].edges} for name in split.by_id if name in structures)
        return "".join(f"{json.dumps(row)}\n" for row in rows)
