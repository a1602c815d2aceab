"""The part of a benchmark that shows an example to a person, or to a sentence encoder."""

import json
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Generic

from pydantic_core import to_jsonable_python

from cocogen_tasks.core.figures import Figure, GraphFigure, Part
from cocogen_tasks.core.structures import Example, Input, Structure


class Drawing(Generic[Input, Structure]):
    #: What raters are asked.
    questions: Mapping[str, str] = {
        "relevance": "Whose content fits the input better?",
        "correctness": "Whose answer is more right?",
    }

    def input_text(self, given: Input) -> str:
        """As a sentence encoder reads it."""
        if is_dataclass(given) and not isinstance(given, type):
            return " ".join(map(str, asdict(given).values()))
        return str(given)

    def title(self, given: Input) -> str:
        """What names an example in a list. Two examples with one title have the same input."""
        return self.input_text(given)

    def input_lines(self, given: Input) -> list[str]:
        """All that a rater needs to know of the input."""
        return [self.input_text(given)]

    def structure_text(self, structure: Structure) -> str:
        """As a sentence encoder reads it."""
        return json.dumps(to_jsonable_python(structure, fallback=str), ensure_ascii=False)

    def figure(self, given: Input, structure: Structure) -> Figure:
        text = self.structure_text(structure)
        return GraphFigure((Part(text, text),), ())

    def view(self, example: Example[Input, Structure], predicted: Structure) -> tuple[Figure, Figure]:
        """The gold and the predicted figure, each marked where the scorer finds it to differ from the other."""
        gold, answer = self.figure(example.input, example.gold), self.figure(example.input, predicted)
        if isinstance(gold, GraphFigure) and isinstance(answer, GraphFigure):
            return gold.marked(answer, "missing"), answer.marked(gold, "extra")
        return gold, answer
