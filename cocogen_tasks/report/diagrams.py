"""One structure as DOT, Mermaid or SVG. Its text is escaped for each."""

import re
import textwrap

from cocogen_tasks.errors import require_extra
from cocogen_tasks.structures import Explanation, Script, StateTable

Structure = Script | StateTable | Explanation


def _parts(structure: Structure) -> tuple[list[str], list[tuple[int, int, str]]]:
    graph = structure.to_networkx()
    places = {node: index for index, node in enumerate(graph)}
    edges = [(places[a], places[b], "" if text == "NONE" else text) for a, b, text in graph.edges(data="label")]
    return [_plain(text) or "?" for _, text in graph.nodes(data="label")], [
        (a, b, _plain(text)) for a, b, text in edges
    ]


def _plain(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def _dot_string(text: str) -> str:
    lines = (re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in textwrap.wrap(text, 32))
    return '"' + "\\n".join(lines) + '"'


def to_dot(structure: Structure) -> str:
    nodes, edges = _parts(structure)
    lines = ['node [shape=box, style=rounded, fontname="Helvetica"];', 'edge [fontname="Helvetica"];']
    lines += [f"n{index} [label={_dot_string(text)}];" for index, text in enumerate(nodes)]
    lines += [f"n{a} -> n{b}{f' [label={_dot_string(text)}]' * bool(text)};" for a, b, text in edges]
    return "digraph {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def _mermaid_string(text: str) -> str:
    return '"' + re.sub(r"[^\w ,.?!'-]|_", lambda char: f"#{ord(char[0])};", text) + '"'


def to_mermaid(structure: Structure) -> str:
    nodes, edges = _parts(structure)
    lines = [f"n{index}[{_mermaid_string(text)}]" for index, text in enumerate(nodes)]
    lines += [f"n{a} -->{f'|{_mermaid_string(text)}|' * bool(text)} n{b}" for a, b, text in edges]
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def to_svg(structure: Structure) -> str:
    require_extra("pygraphviz", "report", "SVG")
    import pygraphviz

    return str(pygraphviz.AGraph(string=to_dot(structure)).draw(format="svg", prog="dot").decode())
