"""A sentence with its ontology, and its triples."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from cocogen_tasks.core.graph import Graph, Triple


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
    """A triple that is said twice stays twice, since the official scorer counts it twice."""
    edges = tuple(triples)
    return Graph(Graph.of(edges).nodes, edges)
