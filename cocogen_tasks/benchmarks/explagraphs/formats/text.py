"""ExplaGraphs as flat text.

Input: belief = "Cities need more trees." argument = "Shade cools streets." stance = "support"
Output: (trees; causes; shade)(shade; capable of; cools streets)(cools streets; part of; cities)
"""

from collections.abc import Mapping

from cocogen_tasks.benchmarks.explagraphs.formats import ExplanationItems, fields
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.formats.reading.marks import STOP, one_line


class ExplanationText(ExplanationItems):
    name = "text"
    is_python = False
    loses = "`;`, unmatched brackets, line breaks, `# END` and marks such as `<think>` inside a concept or a relation."
    opening = "Input ?:"
    subject = r"(?:self\.)?belief ?=(.*?)(?=Output ?:|$)"
    stops = (STOP, "\nInput:")

    def query(self, given: Argument) -> str:
        return f"Input: {' '.join(fields(given))}{self.cue(given)}"

    def cue(self, given: Argument) -> str:
        return "\nOutput:"

    def target(self, given: Argument, structure: Explanation) -> str:
        return f" {one_line(structure.to_string())}\n"

    def patterns(self, given: Argument) -> Mapping[str, str]:
        return {"frame": r"(?P<head>\b(?i:output) ?[=:])", **super().patterns(given)}
