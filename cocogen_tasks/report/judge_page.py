"""The page on which a rater compares two runs' answers. Nothing in it says which run is which."""

from collections.abc import Callable
from typing import Any

from cocogen_tasks.report import pages
from cocogen_tasks.report.drawing import Drawings
from cocogen_tasks.results.ratings import CHOICES, FORMAT_VERSION, Sheet
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.scoring import structure_of
from cocogen_tasks.setup import Setup
from cocogen_tasks.structures import Argument, Goal, Paragraph

QUESTIONS = {
    "relevance": "Whose content fits the input better?",
    "correctness": "Whose order and links are more right?",
}


def _input_lines(given: Goal | Paragraph | Argument) -> list[str]:
    match given:
        case Goal(text):
            return [f"Goal: {text}"]
        case Paragraph(sentences):
            steps = (f"{step}. {text}" for step, text in enumerate(sentences, 1))
            return ["Where is each participant after each step? (· does not exist, ? unknown place)", *steps]
    return [f"Belief: {given.belief}", f"Argument: {given.argument}", f"Stance: {given.stance}"]


def judge_page(sheet: Sheet, size: int, setup_of: Callable[[Run], Setup]) -> str:
    """It holds drawings only: a raw completion would give away its format."""
    drawings, items = Drawings(), []
    setups = {side: setup_of(run) for side, run in sheet.runs.items()}
    for name in sheet.sample(size):
        item: dict[str, Any] = {"id": name, "input": _input_lines(sheet.runs["a"].by_id[name].example.input)}
        for place, side in sheet.sides(name).items():
            item[place] = drawings.add(structure_of(setups[side], sheet.runs[side].by_id[name]))
        items.append(item)
    data = {"format_version": FORMAT_VERSION, "sheet": f"{sheet.name}-{len(items)}", "seed": sheet.seed}
    data |= {"criteria": list(QUESTIONS), "items": items, "figures": drawings.figures, "layouts": drawings.layouts}
    return pages.render("judge", criteria=QUESTIONS, choices=CHOICES, data=data)
