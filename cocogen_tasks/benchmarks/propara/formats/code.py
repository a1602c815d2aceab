"""ProPara in the format that CoCoGen released, which indents with tabs.

def main():
    # Init
    # The ice melts in a glass.
    # state_0 tracks the location/state of ice
    # state_1 tracks the location/state of water
    def init():
        state_0 = "UNK"
        state_1 = None
    def ice_melts_in_glass():
        state_0 = None
        state_1 = "glass"
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.propara.formats import TableItems, by_step
from cocogen_tasks.benchmarks.propara.structures import UNKNOWN, Paragraph, Place, StateTable
from cocogen_tasks.formats.items import Item
from cocogen_tasks.formats.reading.literals import PYTHON_STRING, string_of
from cocogen_tasks.formats.reading.marks import STOP, one_line
from cocogen_tasks.formats.spelling import distinct_identifiers, lines, literal

_TRACKS = "tracks the location/state of"
# Functions map to steps by position, and their names need not be valid.
_FUNCTION = r"\bdef[ \t]+(?:(?P<head>init\b)|(?!main[ \t]*\())(?P<name>[^(\n]*)(?:\([^()\n]*\) ?:|.*)"
_VALUE = rf"(?P<literal>{PYTHON_STRING})|(?P<word>(?i:none|null|unk|unknown))\b"
_CELL = rf"\b(?:self\.)?(?i:state)_?(?P<index>[0-9]{{1,6}})[ \t]*=[ \t]*(?:{_VALUE})"


class TableCode(TableItems):
    name = "code"
    loses = "A place that is called `UNK`, `unknown` or `none`."
    opening = r"def main ?\("
    subject = r"# ?Init[ \t]*\n[ \t]*#(.*)"
    answer_like = r"state_?\d+ ?="
    input_like = r"state_\d+ tracks"
    stops = (STOP, "\ndef main")

    def query(self, given: Paragraph) -> str:
        tracks = [f"state_{index} {_TRACKS} {name.lower()}" for index, name in enumerate(given.participants)]
        return (
            "def main():"
            + lines("\t" + one_line(f"# {text}") for text in ("Init", *given.sentences, *tracks))
            + self.cue(given)
        )

    def cue(self, given: Paragraph) -> str:
        return "\n\tdef init():"

    def target(self, given: Paragraph, structure: StateTable) -> str:
        rows = []
        for step, name in enumerate(("init", *map(_function_name, given.sentences))):
            rows.append(f"\tdef {name}():")
            rows += [f"\t\tstate_{index} = {_value(row[step])}" for index, row in enumerate(structure.places)]
        return lines(rows[1:]) + "\n"

    def patterns(self, given: Paragraph) -> Mapping[str, str]:
        return {"step": _FUNCTION, "cell": _CELL}

    def document(self, given: Paragraph, items: Sequence[Item]) -> Any:
        steps = by_step(items)
        lacks_init = (
            bool(steps and given.sentences)
            and not steps[0][0]["head"]
            and steps[0][0]["name"] == _function_name(given.sentences[0])
        )
        return {
            "states": [
                {
                    "step": number,
                    "places": [[int(item["index"]), item["word"] or string_of(item["literal"])] for item in cells],
                }
                for number, (_, cells) in enumerate(steps, int(lacks_init))
            ]
        }

    def read_query(self, code: str) -> Paragraph:
        comments = re.findall(r"^\t# (.*)", code, re.MULTILINE)[1:]
        names = [text.partition(f" {_TRACKS} ")[2] for text in comments if _TRACKS in text]
        return Paragraph(tuple(text for text in comments if _TRACKS not in text), tuple(names))


def _function_name(sentence: str) -> str:
    words = [word for word in re.sub("[.,]", "", sentence.lower()).split() if word not in ("a", "an", "the")]
    return distinct_identifiers([" ".join(words)], reserved=["main"])[0]


def _value(place: Place) -> str:
    return "None" if place is None else literal("UNK" if place == UNKNOWN else place)
