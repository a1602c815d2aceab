"""Figures as data for a page to draw. A text or a figure stands in the page once, and is referred to by position."""

from collections.abc import Hashable
from typing import Any

from cocogen_tasks.core.figures import Figure, GraphFigure, ListFigure, marks_of
from cocogen_tasks.report.pages import size_in_page

_LETTERS = {"": "-", "right": "r", "wrong": "w", "missing": "m", "extra": "x", "unscored": "u"}


class Drawings:
    def __init__(self) -> None:
        self._texts: dict[str, int] = {}
        self._positions: dict[Hashable, int] = {}
        self._figures: list[dict[str, Any]] = []
        #: In bytes.
        self.size = 0

    def text(self, text: str) -> int:
        if text not in self._texts:
            self._texts[text] = len(self._texts)
            self.size += size_in_page(text)
        return self._texts[text]

    def add(self, figure: Figure) -> tuple[int, str]:
        """Its position, and a letter for the mark of each node and edge, or of each cell."""
        drawn: dict[str, Any]
        if isinstance(figure, GraphFigure):
            drawn = {"nodes": [self.text(node.text) for node in figure.nodes]}
            drawn["edges"] = [(edge.source, edge.target, self.text(edge.text)) for edge in figure.edges]
        elif isinstance(figure, ListFigure):
            drawn = {"values": [list(map(self.text, (path, part.text, gold))) for path, part, gold in figure.rows]}
        else:
            drawn = {"columns": list(map(self.text, figure.columns))}
            drawn["rows"] = [[self.text(head), *(self.text(one.text) for one in cells)] for head, cells in figure.rows]
        if figure.notes:
            drawn["notes"] = list(map(self.text, figure.notes))
        if (key := repr(drawn)) not in self._positions:
            self._positions[key] = len(self._figures)
            self._figures.append(drawn)
            self.size += size_in_page(drawn)
        return self._positions[key], "".join(_LETTERS[mark] for mark in marks_of(figure))

    def to_json(self) -> dict[str, Any]:
        return {"texts": list(self._texts), "figures": self._figures}
