"""Inputs and structures as the plain text that a sentence encoder reads."""

import re

from cocogen_tasks.metrics.scripts import script_text
from cocogen_tasks.structures import Argument, Explanation, Goal, Paragraph, Script, StateTable


def input_text(given: Goal | Paragraph | Argument) -> str:
    match given:
        case Goal(text, _, steps):
            return f"{text}: {'; '.join(steps)}" if steps else text
        case Paragraph(sentences):
            return " ".join(sentences)
    return f"{given.belief} {given.argument}"


def structure_text(structure: Script | StateTable | Explanation) -> str:
    if isinstance(structure, Script):
        return script_text(structure)
    if isinstance(structure, Explanation):
        return " ".join(f"{' '.join(edge)}." for edge in structure.edges)
    events = [
        (step, f"{action.lower()} {name} at {row[step] or row[step - 1]}.")
        for name, row, actions in zip(structure.participants, structure.places, structure.actions(), strict=True)
        for step, action in enumerate(actions, 1)
        if action != "NONE"
    ]
    return " ".join(text for _, text in sorted(events))


def identity(given: Goal | Paragraph | Argument) -> str:
    """Equal for the same input, case and a final full stop aside. For a script, the goal alone counts."""
    text = given.text if isinstance(given, Goal) else input_text(given)
    return " ".join(text.casefold().split()).rstrip(".")


def words(given: Goal | Paragraph | Argument) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", input_text(given).casefold()))
