"""ProPara as questions and answers, the text baseline that CoCoGen released.

Document
step 0: Init
step 1: The ice melts in a glass.

List of participants:
participant 0: ice

Question 0: after step 0 (init) is executed where are the participants?
Answers:
ice is located at unknown place

Question 1: after step 1 (the ice melts in a glass) is executed where are the participants?
Answers:
ice does not exist
"""

import re

from cocogen_tasks.answers.marks import STOP, one_line
from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.propara import place_of, table_reading
from cocogen_tasks.formats.spelling import lines
from cocogen_tasks.structures.tables import UNKNOWN, Paragraph, Place, StateTable

_QUESTION = re.compile(r"^[ \t*#]*Question \d.*", re.MULTILINE | re.IGNORECASE)
_UNKNOWN_PLACE = "unknown place"
_WHERE = (
    r"(?:do(?:es)?(?: not|n['\u2019]t)(?: yet)? exist|no longer exists?)(?: yet| any ?more)?\.?"
    r"|(?:is|are)(?: now| still)?(?: located)? (?:at|in|on|inside) (.+)"
    r"|(?:location )?(?:is|are) (unknown)\.?"
)


class TableText(Format[Paragraph, StateTable]):
    name = "text"
    loses = "A place's line breaks, outer spaces, final full stop and marks, and one called `unknown` or `none`."
    opening = r"Document[ \t]*$"
    subject = r"step 1:(.*)"
    stops = (STOP, "\nDocument\n")

    def query(self, given: Paragraph) -> str:
        steps = (f"step {step}: {one_line(text)}" for step, text in enumerate(("Init", *given.sentences)))
        names = (f"participant {index}: {name}" for index, name in enumerate(_names(given)))
        return f"Document{lines(steps)}\n\nList of participants:{lines(names)}".rstrip()

    def target(self, given: Paragraph, structure: StateTable) -> str:
        rows = []
        for step, sentence in enumerate(("Init", *given.sentences)):
            said = one_line(sentence).lower().removesuffix(".")
            rows += ["", f"Question {step}: after step {step} ({said}) is executed where are the participants?"]
            rows.append("Answers:")
            rows += [f"{name} {_where(row[step])}" for name, row in zip(_names(given), structure.places, strict=True)]
        return lines(rows) + "\n"

    def parse(self, given: Paragraph, answer: str) -> Reading[StateTable]:
        patterns = [
            re.compile(rf"(?:[-*] |\d+\. )?(?:the )?\**{re.escape(name)}\**:? (?:{_WHERE})", re.IGNORECASE)
            for name in _names(given)
        ]
        bodies = _QUESTION.split(answer)[1:]
        if 0 < len(bodies) <= len(given.sentences):
            # The text ends early, so its last line may have lost the end of a place. In code that line would go too.
            bodies[-1] = bodies[-1].rpartition("\n")[0]
        return table_reading(given, [_state(body, patterns) for body in bodies])


def _names(given: Paragraph) -> list[str]:
    return [one_line(name.lower()) for name in given.participants]


def _where(place: Place) -> str:
    if place is None:
        return "does not exist"
    return f"is located at {_UNKNOWN_PLACE if place == UNKNOWN else one_line(place)}"


def _state(body: str, patterns: list[re.Pattern[str]]) -> dict[int, Place]:
    state: dict[int, Place] = {}
    for row in map(str.strip, body.split("\n")):
        # Two participants may share a lower-cased name: a line goes to the first that has none yet.
        for index, pattern in enumerate(patterns):
            if index not in state and (said := pattern.fullmatch(row)):
                state[index] = (place := said[1] or said[2]) and place_of(place.removesuffix("."))
                break
    return state
