import re
from pathlib import Path

from cocogen_tasks import Graph
from cocogen_tasks.benchmarks import GraphBenchmark
from cocogen_tasks.formats import Format, Reading
from cocogen_tasks.formats.spelling import literal
from cocogen_tasks.formats.statements import call, ends_midway, statements, texts_of


class Triples(GraphBenchmark[str]):
    name = "triples"
    statement = "List each fact that the sentence states, as a subject, a relation and an object."
    data = Path(__file__).with_name("data")  # train.jsonl and test.jsonl
    input_fields = ("sentence",)
    answer_fields = ("facts",)
    shots = 4
    budget = 128


class Code(Format[str, Graph]):
    name = "code"
    opening = subject = "sentence =(.*)"
    stops = ("# END", "\nsentence =")

    def query(self, given: str) -> str:
        return f"sentence = {literal(given)}\nfacts = Graph()"

    def target(self, given: str, structure: Graph) -> str:
        return "".join(f"\nfacts.add({', '.join(map(literal, edge))})" for edge in structure.edges) + "\n"

    def parse(self, given: str, answer: str) -> Reading[Graph]:
        calls = [added for statement in statements(answer) if (added := call(statement, "add"))]
        edges = [parts for added in calls if len(parts := texts_of(added.args)) == 3]
        return Reading(Graph.of(edges) if edges else None, complete=bool(edges) and not ends_midway(answer))


class Text(Format[str, Graph]):
    name = "text"
    opening = subject = "Sentence:(.*)"
    stops = ("# END", "\nSentence:")

    def query(self, given: str) -> str:
        return f"Sentence: {given}\nFacts:"

    def target(self, given: str, structure: Graph) -> str:
        return "".join(f"\n({' | '.join(edge)})" for edge in structure.edges) + "\n"

    def parse(self, given: str, answer: str) -> Reading[Graph]:
        found = re.findall(r"\(([^|()\n]+)\|([^|()\n]+)\|([^|()\n]+)\)", answer)
        edges = [[part.strip() for part in edge] for edge in found]
        is_cut = bool(re.search(r"\([^()\n]*\Z", answer))
        return Reading(Graph.of(edges) if edges else None, complete=bool(edges) and not is_cut)
