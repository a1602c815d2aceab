"""The page on which a rater compares two runs' answers. Nothing in it says which run is which."""

import re
import unicodedata
from dataclasses import replace
from typing import Any

from cocogen_tasks.core.figures import Figure, GraphFigure, Link, ListFigure, Part, TableFigure
from cocogen_tasks.report import pages
from cocogen_tasks.report.pages import Drawings
from cocogen_tasks.runs.ratings import CHOICES, CRITERIA, Sheet
from cocogen_tasks.upgrading import VERSIONS

#: A stop, a comma, a colon or a hyphen before a digit is a part of a number, as in 1.5, 3:30 and -5.
_PUNCTUATION = re.compile(r"""[.,:-](?!\d)|[;!?_"()\u201c\u201d]|(?<!\d)['\u2018\u2019]""")


def judge_page(sheet: Sheet, size: int) -> str:
    """Writes the rating page. It holds only drawings, since a raw completion would give away its format."""
    drawings, items, benchmark = Drawings(), [], sheet.runs["a"].benchmark
    for name in sheet.sample(size):
        given = sheet.runs["a"].by_id[name].example.input
        item: dict[str, Any] = {"id": name, "input": benchmark.input_lines(given)}
        for place, side in sheet.sides(name).items():
            structure = sheet.runs[side].structure(sheet.runs[side].by_id[name])
            item[place] = None if structure is None else drawings.add(blinded(benchmark.figure(given, structure)))
        items.append(item)
    data = {"format_version": VERSIONS["ratings"], "sheet": f"{sheet.name}-{len(items)}", "seed": sheet.seed}
    data |= {"criteria": CRITERIA, "items": items, **drawings.to_json()}
    questions = {name: benchmark.questions[name] for name in CRITERIA}
    return pages.render("judge", criteria=questions, choices=CHOICES, data=data)


def blinded(figure: Figure) -> Figure:
    """Drops from a figure what only some formats keep: capitals, punctuation, and the order of its parts."""
    if isinstance(figure, ListFigure):
        return replace(figure, rows=tuple(sorted(figure.rows, key=lambda row: row[0])))
    if isinstance(figure, TableFigure):
        rows = tuple((heading, tuple(Part(_plain(cell.text)) for cell in cells)) for heading, cells in figure.rows)
        return replace(figure, rows=rows)
    texts = [_plain(node.text) for node in figure.nodes]
    order = sorted(range(len(texts)), key=texts.__getitem__)
    places = {old: new for new, old in enumerate(order)}
    edges = sorted((places[edge.source], places[edge.target], _plain(edge.text)) for edge in figure.edges)
    links = tuple(Link(a, b, text, None) for a, b, text in edges)
    return GraphFigure(tuple(Part(texts[old]) for old in order), links, tuple(sorted(map(_plain, figure.notes))))


def _plain(text: str) -> str:
    """Drops the capitals and the punctuation that a format of Python names would lose. Signs with a meaning stay."""
    if not any(map(str.isalnum, text)):
        return text
    lowered = unicodedata.normalize("NFC", re.sub("['\u2019](?=[^\\W\\d])", "", text)).lower()
    return " ".join(_PUNCTUATION.sub(" ", lowered).split())
