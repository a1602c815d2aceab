"""One structure as DOT, Mermaid or SVG. Its text is escaped for each."""

import re
import textwrap

from cocogen_tasks.core.errors import require_extra
from cocogen_tasks.core.structures import Drawable


def _parts(structure: Drawable) -> tuple[list[str], list[tuple[int, int, str]]]:
    graph = structure.to_drawing()
    places = {node: index for index, node in enumerate(graph)}
    nodes = [_plain(text) or "?" for _, text in graph.nodes(data="label")]
    return nodes, [(places[a], places[b], _plain(text)) for a, b, text in graph.edges(data="label")]


def _plain(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def _dot_string(text: str) -> str:
    lines = (re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in textwrap.wrap(text, 32))
    return '"' + "\\n".join(lines) + '"'


def to_dot(structure: Drawable) -> str:
    nodes, edges = _parts(structure)
    lines = ['node [shape=box, style=rounded, fontname="Helvetica"];', 'edge [fontname="Helvetica"];']
    lines += [f"n{index} [label={_dot_string(text)}];" for index, text in enumerate(nodes)]
    for a, b, text in edges:
        lines.append(f"n{a} -> n{b} [label={_dot_string(text)}];" if text else f"n{a} -> n{b};")
    return "digraph {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def _mermaid_string(text: str) -> str:
    return '"' + re.sub(r"[^\w ,.?!'-]|_", lambda char: f"#{ord(char[0])};", text) + '"'


def to_mermaid(structure: Drawable) -> str:
    nodes, edges = _parts(structure)
    lines = [f"n{index}[{_mermaid_string(text)}]" for index, text in enumerate(nodes)]
    for a, b, text in edges:
        lines.append(f"n{a} -->|{_mermaid_string(text)}| n{b}" if text else f"n{a} --> n{b}")
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def to_svg(structure: Drawable) -> str:
    require_extra("pygraphviz", "report", "SVG")
    import pygraphviz

    return str(pygraphviz.AGraph(string=to_dot(structure)).draw(format="svg", prog="dot").decode())
