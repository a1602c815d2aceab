"""A sentence with its ontology, its triples, and both as a plain document."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from cocogen_tasks.core.shapes import TEXT, Schema, object_of
from cocogen_tasks.core.structures import Graph, Triple
from cocogen_tasks.formats import Codec
from cocogen_tasks.formats.reading.documents import items, member
from cocogen_tasks.formats.spelling import capitalized_words


@dataclass(frozen=True)
class Ontology:
    id: str
    concepts: tuple[str, ...]
    #: Each has its name, and the concepts of its subject and of its object, which may be empty.
    relations: tuple[Triple, ...]

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for name, _, _ in self.relations)


@dataclass(frozen=True)
class Sentence:
    text: str
    ontology: Ontology


def relation_name(label: str) -> str:
    return label.replace(" ", "_")


def graph_of(triples: Iterable[Triple]) -> Graph:
    """Makes a graph in which a repeated triple stays, since the official scorer counts it twice."""
    edges = tuple(triples)
    return Graph(Graph.of(edges).nodes, edges)


_PARTS = ("subject", "relation", "object")


@lru_cache(maxsize=256)
def _schema(ontology: Ontology) -> Schema:
    concepts: dict[str, Schema] = {}

    def typed(concept: str) -> Schema:
        name = capitalized_words(concept)
        if name in ("", "String"):
            return TEXT
        concepts[name] = TEXT
        return {"$ref": f"#/$defs/{name}"}

    kinds = [
        {"title": name} | object_of(subject=typed(domain), relation=TEXT | {"enum": [name]}, object=typed(target))
        for name, domain, target in ontology.relations
    ]
    return object_of(triples={"type": "array", "items": {"anyOf": kinds}}) | {"$defs": concepts}


class TripleCodec(Codec[Sentence, Graph]):
    def schema(self, given: Sentence) -> Schema:
        return _schema(given.ontology)

    def context(self, given: Sentence) -> str:
        concepts = dict.fromkeys(given.ontology.concepts)
        return f"Concepts: {', '.join(concepts)}" if concepts else ""

    def schema_in_words(self, given: Sentence) -> str:
        lines = (f"- {name}: from {a or 'anything'} to {b or 'anything'}" for name, a, b in given.ontology.relations)
        return "\n".join(["Relations:", *lines])

    def input_document(self, given: Sentence) -> Any:
        return {"sentence": given.text}

    def answer_document(self, given: Sentence, structure: Graph) -> Any:
        return {"triples": [dict(zip(_PARTS, triple, strict=True)) for triple in structure.edges]}

    def structure(self, given: Sentence, document: Any) -> Graph | None:
        """Reads the triples. A relation that the ontology lacks is kept, for `conformance` to count."""
        written = member(document, "triples")
        rows = (
            [member(triple, part) for part in _PARTS] if isinstance(triple, dict) else items(triple)
            for triple in items(written)
        )
        sound = [row for row in rows if len(row) == 3 and all(isinstance(part, str | int | float) for part in row)]
        triples = [(str(subject), relation_name(str(relation)), str(value)) for subject, relation, value in sound]
        return graph_of(triples) if triples or written == [] else None
