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

from collections.abc import Mapping, Sequence
from typing import Any

import regex

from cocogen_tasks.benchmarks.propara.formats import TableItems, by_step
from cocogen_tasks.benchmarks.propara.structures import UNKNOWN, Paragraph, Place, StateTable
from cocogen_tasks.formats.items import BULLET, Item
from cocogen_tasks.formats.reading.marks import STOP, one_line
from cocogen_tasks.formats.spelling import lines

_QUESTION = r"\b(?i:question) (?:(?=0\b)(?P<head>))?(?P<key>[0-9]{1,6})\b.*"
_UNKNOWN_PLACE = "unknown place"
_WHERE = (
    r"(?:do(?:es)?(?: not|n['\u2019]t)(?: yet)? exist|no longer exists?)(?: yet| any ?more)?"
    r"|(?:is|are)(?: now| still)?(?: located)? (?:at|in|on|inside) (?P<place>.+?)"
    r"|(?:location )?(?:is|are) (?P<place>unknown)"
)
_LINE_END = r"\.?(?=(?: \([^()\n]*\))?\.?[ \t]*(?:</|```|$))"


class TableText(TableItems):
    name = "text"
    loses = "A place's line breaks, outer spaces, marks, last stop or brackets, and the name `unknown` or `none`."
    opening = r"Document[ \t]*$"
    subject = r"step 0: Init\s+step 1:(.*)"
    answer_like = r"(?i)\b(?:is|are) located\b|\bnot exist"
    is_python = False
    input_like = r"participant \d+:"
    stops = (STOP, "\nDocument\n")

    def query(self, given: Paragraph) -> str:
        steps = (f"step {step}: {one_line(text)}" for step, text in enumerate(("Init", *given.sentences)))
        names = (f"participant {index}: {name}" for index, name in enumerate(_names(given)))
        return f"Document{lines(steps)}\n\nList of participants:{lines(names)}".rstrip() + self.cue(given)

    def cue(self, given: Paragraph) -> str:
        return "\n\nQuestion 0: after step 0 (init) is executed where are the participants?\nAnswers:"

    def target(self, given: Paragraph, structure: StateTable) -> str:
        rows = []
        for step, sentence in enumerate(("Init", *given.sentences)):
            said = one_line(sentence).lower().removesuffix(".")
            rows += ["", f"Question {step}: after step {step} ({said}) is executed where are the participants?"]
            rows.append("Answers:")
            rows += [f"{name} {_where(row[step])}" for name, row in zip(_names(given), structure.places, strict=True)]
        return lines(rows[3:]) + "\n"

    def patterns(self, given: Paragraph) -> Mapping[str, str]:
        names = "|".join(map(regex.escape, _names(given)))
        cell = rf"(?<=^(?:{BULLET}|[ \t]*)|: |> ?)(?i:(?:the )??(?P<name>{names}):? (?:{_WHERE})){_LINE_END}"
        return {"step": _QUESTION, "cell": cell, "frame": r"\b(?i:answers?):"}

    def document(self, given: Paragraph, items: Sequence[Item]) -> Any:
        steps = by_step(items)
        if 0 < len(steps) <= len(given.sentences):
            # The text ends early, so its last line may have lost the end of a place. In code that line would go too.
            steps[-1] = steps[-1][0], [cell for cell in steps[-1][1] if cell.end < len(cell.text)]
        spelled = dict(zip(_names(given), given.participants, strict=True))
        return {
            "states": [
                {
                    "step": int(step["key"]),
                    "places": [[spelled.get(item["name"], item["name"]), item["place"] or None] for item in cells],
                }
                for step, cells in steps
            ]
        }


def _names(given: Paragraph) -> list[str]:
    return [one_line(name.lower()) for name in given.participants]


def _where(place: Place) -> str:
    if place is None:
        return "does not exist"
    return f"is located at {_UNKNOWN_PLACE if place == UNKNOWN else one_line(place)}"
