"""ExplaGraphs as flat text.

Input: belief = "Cities need more trees." argument = "Shade cools streets." stance = "support"
Output: (trees; causes; shade)(shade; capable of; cools streets)(cools streets; part of; cities)
"""

import re

from cocogen_tasks.answers.marks import STOP, one_line
from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.explagraphs_code import fields, read_graph_string
from cocogen_tasks.structures.explanations import Argument, Explanation

_LABEL = re.compile(r"^[ \t*`]*output[ *]*[=:][ *]*", re.IGNORECASE | re.MULTILINE)
_BULLET = re.compile(r"^(?:[-*]|\d+\.) ")
_LEAD_IN = re.compile(r"[^(]*:\s*")


class ExplanationText(Format[Argument, Explanation]):
    name = "text"
    loses = "`; `, `)(`, line breaks, `# END` and marks such as `<think>` inside a concept or a relation."
    opening = "Input ?:"
    subject = "Input ?:(.*)"
    stops = (STOP, "\nInput:")

    def query(self, given: Argument) -> str:
        return f"Input: {' '.join(fields(given))}"

    def target(self, given: Argument, structure: Explanation) -> str:
        return f"\nOutput: {one_line(structure.to_string())}\n"

    def parse(self, given: Argument, answer: str) -> Reading[Explanation]:
        graph, ended = "", False
        rows = _LABEL.split(answer, maxsplit=1)[-1].split("\n")
        for number, row in enumerate(rows, 1):
            row = row[lead_in.end() :] if (lead_in := _LEAD_IN.match(row)) and not graph else row
            row = _BULLET.sub("", row.strip()).strip("`*\"'")
            if row.startswith("(") and ";" in row:
                # A chat model may give each edge a line, and end with a full stop.
                graph += row.rstrip(".,;")
                ended = number < len(rows) or graph.endswith(")")
            elif graph:
                break
        if not ended:
            graph = graph[: graph.rfind(")") + 1]
        return Reading(read_graph_string(graph, given.stance) if graph else None, complete=ended)
