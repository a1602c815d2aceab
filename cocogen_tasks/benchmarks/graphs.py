"""A benchmark whose structure is a labelled graph needs only its records and its statement."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from cocogen_tasks.benchmarks.base import Benchmark
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.core.edit_distance import graph_edit_distance, steps_for_answer
from cocogen_tasks.core.figures import EDGE_MISTAKES, Figure, GraphFigure, edge_mistakes
from cocogen_tasks.core.metric import Measurement, Metric, overlap
from cocogen_tasks.core.shapes import TEXT, Schema, list_of, object_of
from cocogen_tasks.core.structures import Example, Graph, Input
from cocogen_tasks.core.voting import elected, merge_graphs
from cocogen_tasks.core.words import split_words
from cocogen_tasks.files.examples import as_list, as_text
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats import Codec
from cocogen_tasks.formats.reading.documents import is_word, items, member

_FLOOR_WORDS = 8


class GraphCodec(Codec[Input, Graph]):
    """The codec of a labelled graph, whose answer is a list of edges under the name of the answer field."""

    loses = "A node that no edge has."

    def __init__(self, input_fields: Sequence[str], answer_field: str) -> None:
        self._input_fields, self._key = input_fields, answer_field

    def schema(self, given: Input) -> Schema:
        return object_of(**{self._key: {"type": "array", "items": list_of(TEXT) | {"minItems": 2, "maxItems": 3}}})

    def input_document(self, given: Input) -> Record:
        return dict(zip(self._input_fields, [given] if isinstance(given, str) else vars(given).values(), strict=True))

    def answer_document(self, given: Input, structure: Graph) -> Record:
        return {self._key: [[a, label, b] if label else [a, b] for a, label, b in structure.edges]}

    def structure(self, given: Input, document: Any) -> Graph | None:
        written = member(document, self._key.lower())
        edges = [list(edge.values()) if isinstance(edge, dict) else items(edge) for edge in items(written)]
        sound = [list(map(str, edge)) for edge in edges if len(edge) in (2, 3) and all(map(is_word, edge))]
        return Graph.of(sound) if sound or written == [] else None


class GraphBenchmark(Benchmark[Input, Graph]):
    """A benchmark whose answer is a labelled graph. Nodes and labels match by their text, whatever its case."""

    structure_type = Graph
    metrics = (
        Metric("node_f1", about="F1 between the predicted and the gold nodes."),
        Metric("edge_f1", about="F1 between the predicted and the gold edges, with their labels."),
        Metric("ged", "lower", about="The fewest edits of nodes and edges that give the gold graph."),
    )
    headline = ("edge_f1",)
    glossary: Mapping[str, str] = EDGE_MISTAKES
    questions: Mapping[str, str] = {
        "relevance": "Whose nodes fit the input better?",
        "correctness": "Whose links between them are more right?",
    }

    @cached_property
    def codec(self) -> Codec[Input, Graph]:
        return GraphCodec(self.input_fields, self.answer_fields[0])

    def from_record(self, record: Record) -> tuple[Input, Graph]:
        """Reads a row, whose edges are a list, or in a table's cell JSON or `a; label; b | b; label; c`."""
        (name,) = self.answer_fields
        edges = [as_list("an edge", edge, separators=";") for edge in as_list(name, record[name] or [])]
        return self.read_input(record), Graph.of([as_text("an edge", part) for part in edge] for edge in edges)

    def to_record(self, given: Input, structure: Graph) -> Record:
        codec = GraphCodec[Input](self.input_fields, self.answer_fields[0])
        return codec.input_document(given) | codec.answer_document(given, structure)

    def structure_text(self, structure: Graph) -> str:
        return " ".join(f"{' '.join(filter(None, edge))}." for edge in structure.edges)

    def shape(self) -> tuple[Input, Graph]:
        given = self.read_input({name: f"the {name}" for name in self.input_fields})
        return given, Graph.of([("first node", "a label", "second node"), ("second node", "a label", "third node")])

    def nothing(self, given: Input) -> Graph:
        return Graph()

    def count_nodes(self, structure: Graph) -> int:
        return len(structure.nodes)

    def measure(self, example: Example[Input, Graph], predicted: Graph, rules: Rules) -> Measurement:
        ours, gold = predicted.folded(), example.gold.folded()
        a, b = ours.to_networkx(), gold.to_networkx()
        edits = graph_edit_distance(a, b, labels=True, steps=steps_for_answer(a, b))
        measurement = Measurement({}, self.faults(example.input, predicted, rules))
        measurement.statistics["node_f1"] = overlap(set(ours.nodes), set(gold.nodes))[2]
        measurement.statistics["edge_f1"] = overlap(set(ours.edges), set(gold.edges))[2]
        measurement.statistics["ged"] = float(edits.distance)
        if not edits.exact:
            measurement.flags.append("ged_upper_bound")
        return measurement

    def measure_unreadable(self, example: Example[Input, Graph], rules: Rules) -> Measurement:
        measurement = super().measure_unreadable(example, rules)
        measurement.statistics.update({name: 0.0 for name in ("node_f1", "edge_f1") if name in measurement.statistics})
        return measurement

    def mistakes(self, example: Example[Input, Graph], predicted: Graph) -> dict[str, int]:
        return edge_mistakes(predicted.folded().edges, example.gold.folded().edges)

    def floors(self, given: Input) -> dict[str, Graph]:
        words = list(dict.fromkeys(split_words(self.input_text(given))))[:_FLOOR_WORDS]
        return {"a chain of the input's first words": Graph.of(pairwise(words), words)}

    def merge(self, given: Input, votes: Sequence[Graph], share: float) -> Graph:
        def elect(graphs: Sequence[Graph]) -> Graph:
            folded = [graph.folded() for graph in graphs]
            nodes = elected([graph.nodes for graph in folded], share)
            return Graph.of(elected([graph.edges for graph in folded], share), nodes)

        return merge_graphs(votes, elect)

    def figure(self, given: Input, structure: Graph) -> Figure:
        return GraphFigure.of(structure.folded())
