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

import ast
import re

from cocogen_tasks.answers.marks import STOP, one_line
from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.propara import place_of, table_reading
from cocogen_tasks.formats.spelling import distinct_identifiers, lines, literal
from cocogen_tasks.formats.statements import assignment, statements, text_of
from cocogen_tasks.structures.tables import UNKNOWN, Paragraph, Place, StateTable

_TRACKS = "tracks the location/state of"
_FUNCTION = re.compile(r"^[ \t]*def[ \t]+(?!main[ \t]*\().*", re.MULTILINE)


class TableCode(Format[Paragraph, StateTable]):
    name = "code"
    loses = "A place that is called `UNK`, `unknown` or `none`."
    opening = r"def main ?\("
    subject = r"# ?Init[ \t]*\n[ \t]*#(.*)"
    stops = (STOP, "\ndef main")

    def query(self, given: Paragraph) -> str:
        tracks = [f"state_{index} {_TRACKS} {name.lower()}" for index, name in enumerate(given.participants)]
        return "def main():" + lines("\t" + one_line(f"# {text}") for text in ("Init", *given.sentences, *tracks))

    def target(self, given: Paragraph, structure: StateTable) -> str:
        rows = []
        for step, name in enumerate(("init", *map(_function_name, given.sentences))):
            rows.append(f"\tdef {name}():")
            rows += [f"\t\tstate_{index} = {_value(row[step])}" for index, row in enumerate(structure.places)]
        return lines(rows) + "\n"

    def parse(self, given: Paragraph, answer: str) -> Reading[StateTable]:
        # Functions map to steps by position, and their names need not be valid.
        return table_reading(given, [_state(body) for body in _FUNCTION.split(answer)[1:]])

    def read_query(self, code: str) -> Paragraph:
        comments = re.findall(r"^\t# (.*)", code, re.MULTILINE)[1:]
        names = [text.partition(f" {_TRACKS} ")[2] for text in comments if _TRACKS in text]
        return Paragraph(tuple(text for text in comments if _TRACKS not in text), tuple(names))


def _function_name(sentence: str) -> str:
    words = [word for word in re.sub("[.,]", "", sentence.lower()).split() if word not in ("a", "an", "the")]
    return distinct_identifiers([" ".join(words)], reserved=["main"])[0]


def _value(place: Place) -> str:
    return "None" if place is None else literal("UNK" if place == UNKNOWN else place)


def _state(body: str) -> dict[int, Place]:
    state: dict[int, Place] = {}
    for name, value in filter(None, map(assignment, statements(body))):
        if variable := re.fullmatch(r"state_?([0-9]{1,6})", name, re.IGNORECASE):
            if (place := text_of(value)) is not None:
                state[int(variable[1])] = place_of(place)
            elif isinstance(value, ast.Constant) and value.value is None:
                state[int(variable[1])] = None
            elif isinstance(value, ast.Name) and (meant := place_of(value.id)) != value.id:
                state[int(variable[1])] = meant
    return state
