"""ExplaGraphs as a tree of nodes.

class Tree:

    def __init__(self):
        belief = "Cities need more trees."
        argument = "Shade cools streets."
        stance = "support"

        # nodes
        trees = Node()
        shade = Node()

        # edges
        trees.add_edge("causes", "shade")
"""

import ast

from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.explagraphs_code import fields
from cocogen_tasks.formats.spelling import distinct_identifiers, identifier, lines, literal, words_of
from cocogen_tasks.formats.statements import arguments, call, ends_midway, name_of, statements, text_of
from cocogen_tasks.structures.explanations import Argument, Explanation

_RESERVED = ("self", "belief", "argument", "stance")


class ExplanationTree(Format[Argument, Explanation]):
    """An edge's source is a name and its target a string, so a node whose name is not its text says so:
    `well_being = Node("well-being")`. Without that, one concept would be read as two.
    """

    name = "tree"

    def query(self, given: Argument) -> str:
        return f"class Tree:\n\n    def __init__(self):{lines(fields(given), 8)}\n\n        # nodes"

    def target(self, given: Argument, structure: Explanation) -> str:
        names = dict(zip(structure.concepts, distinct_identifiers(structure.concepts, _RESERVED), strict=True))
        nodes = (f"{name} = Node({'' if words_of(name) == text else literal(text)})" for text, name in names.items())
        edges = (f"{names[a]}.add_edge({literal(relation)}, {literal(b)})" for a, relation, b in structure.triples)
        return f"{lines(nodes, 8)}\n\n        # edges{lines(edges, 8)}\n"

    def parse(self, given: Argument, answer: str) -> Reading[Explanation]:
        stated: dict[str, str] = {}
        found: list[tuple[str, list[ast.expr]]] = []
        for statement in statements(answer):
            match statement, call(statement, "add_edge"):
                case ast.Assign([node], ast.Call(_, [label])), _ if (text := text_of(label)) is not None:
                    stated[name_of(node) or ""] = text
                case _, ast.Call(ast.Attribute(node)) as added if name := name_of(node):
                    found.append((name, arguments(added)))
        targets = {identifier(text): text for _, parts in found if (text := text_of(parts[-1] if parts else None))}

        def concept(name: str) -> str:
            if name in stated:
                return stated[name]
            # A model may leave the text out: then a target with that name shows how the concept is spelled.
            spelled = targets.get(name)
            return spelled if spelled is not None and spelled not in stated.values() else words_of(name)

        def part(node: ast.expr) -> str:
            written = text_of(node)
            return concept(name_of(node) or "") if written is None else written

        edges = tuple((concept(name), *map(part, parts)) for name, parts in found)
        return Reading(Explanation(edges, given.stance) if edges else None, bool(edges) and not ends_midway(answer))
