"""Self-contained HTML pages, and their figures as data.

jinja2 escapes their text, and their scripts set it only as text.
"""

import base64
import hashlib
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from cocogen_tasks.core.figures import Figure, GraphFigure, ListFigure, marks_of

FORMAT_VERSION = 1
_COMPACT: dict[str, Any] = {"separators": (",", ":")}
_SCRIPTS = {"report": ("draw.js", "point.js", "report.js"), "judge": ("draw.js", "judge.js")}
_HERE = Path(__file__).parent


def size_in_page(content: Any) -> int:
    return len(htmlsafe_json_dumps(content, **_COMPACT)) + 1


def render(page: str, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = _COMPACT
    script = "\n".join((_HERE / name).read_text(encoding="utf-8") for name in _SCRIPTS[page])
    return environment.get_template(f"{page}.html").render(
        content,
        format_version=FORMAT_VERSION,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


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
        """Stores a figure, and gives its position with a letter for the mark of each of its parts."""
        drawn: dict[str, Any]
        if isinstance(figure, GraphFigure):
            drawn = {"nodes": [self.text(node.text) for node in figure.nodes]}
            drawn["edges"] = [(edge.source, edge.target, self.text(edge.text)) for edge in figure.edges]
        elif isinstance(figure, ListFigure):
            drawn = {"values": [list(map(self.text, (path, part.text, gold))) for path, part, gold in figure.rows]}
        else:
            drawn = {"columns": list(map(self.text, figure.columns))}
            drawn["rows"] = [
                [self.text(head), *(self.text(part.text) for part in cells)] for head, cells in figure.rows
            ]
        if figure.notes:
            drawn["notes"] = list(map(self.text, figure.notes))
        if (key := repr(drawn)) not in self._positions:
            self._positions[key] = len(self._figures)
            self._figures.append(drawn)
            self.size += size_in_page(drawn)
        return self._positions[key], "".join(_LETTERS[mark] for mark in marks_of(figure))

    def to_json(self) -> dict[str, Any]:
        return {"texts": list(self._texts), "figures": self._figures}
