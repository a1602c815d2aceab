import re

from cocogen_tasks import Goal, Script
from cocogen_tasks.formats import Format, Reading


class Arrows(Format[Goal, Script]):
    name = "arrows"
    opening = "Goal:"  # how an example starts
    subject = "Goal:(.*)"  # the line that tells one example from another
    stops = ("# END", "\nGoal:")

    def query(self, given: Goal) -> str:
        steps = "".join(f"\n{number}. {step}" for number, step in enumerate(given.steps))
        return f"Goal: {given.text}{steps}\nOrder:"

    def target(self, given: Goal, structure: Script) -> str:
        return "".join(f"\n{a} before {b}" for a, b in structure.edges) + "\nDone.\n"

    def parse(self, given: Goal, answer: str) -> Reading[Script]:
        pairs = re.findall(r"\b(\d{1,2}) before (\d{1,2})\b", answer)
        edges = tuple(dict.fromkeys((int(a), int(b)) for a, b in pairs))
        if not edges:
            return Reading(None, complete=False)
        unknown = max(map(max, edges)) + 1 - given.size  # steps that only an edge names
        return Reading(Script(given.steps + ("",) * unknown, edges), complete="Done." in answer)
