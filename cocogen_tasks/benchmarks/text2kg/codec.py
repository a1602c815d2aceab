"""Triples as a document, whose schema is the ontology: an object for each relation, and a text for each concept."""

from functools import lru_cache
from typing import Any

from cocogen_tasks.benchmarks.text2kg.structures import Ontology, Sentence, graph_of, relation_name
from cocogen_tasks.core.graph import Graph
from cocogen_tasks.core.shapes import TEXT, Schema, object_of
from cocogen_tasks.formats import Codec
from cocogen_tasks.formats.reading.documents import items, member
from cocogen_tasks.formats.spelling import capitalized_words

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
        """A relation that the ontology lacks is kept, for `conformance` to count."""
        written = member(document, "triples")
        rows = (
            [member(one, part) for part in _PARTS] if isinstance(one, dict) else items(one) for one in items(written)
        )
        sound = [row for row in rows if len(row) == 3 and all(isinstance(part, str | int | float) for part in row)]
        triples = [(str(subject), relation_name(str(relation)), str(value)) for subject, relation, value in sound]
        return graph_of(triples) if triples or written == [] else None
