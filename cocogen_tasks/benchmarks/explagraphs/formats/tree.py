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

from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.explagraphs.formats import ExplanationItems, fields
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.formats.items import ARGUMENTS, NAME, Item, arguments_of, of_kind
from cocogen_tasks.formats.reading.documents import Bare
from cocogen_tasks.formats.spelling import distinct_identifiers, identifier, lines, literal, words_of

_OWNER = rf"(?<![\w.])(?:self\.)?(?P<name>{NAME})"
_RESERVED = ("self", "belief", "argument", "stance")


class ExplanationTree(ExplanationItems):
    """The format in which each edge is a call on its source node.

    A node whose name is not its text says so, as in `well_being = Node("well-being")`. Else one concept would be read
    as two.
    """

    name = "tree"
    order = ("node", "edge")

    def query(self, given: Argument) -> str:
        return f"class Tree:\n\n    def __init__(self):{lines(fields(given), 8)}\n\n        # nodes"

    def target(self, given: Argument, structure: Explanation) -> str:
        names = dict(zip(structure.concepts, distinct_identifiers(structure.concepts, _RESERVED), strict=True))
        nodes = (f"{name} = Node({'' if words_of(name) == text else literal(text)})" for text, name in names.items())
        edges = (f"{names[a]}.add_edge({literal(relation)}, {literal(b)})" for a, relation, b in structure.triples)
        return f"{lines(nodes, 8)}\n\n        # edges{lines(edges, 8)}\n"

    def patterns(self, given: Argument) -> Mapping[str, str]:
        return {"node": rf"(?P<key>{_OWNER}) ?= ?Node{ARGUMENTS}", "edge": rf"(?P<key>{_OWNER}\.add_edge{ARGUMENTS})"}

    def is_complete(self, given: Argument, items: Sequence[Item]) -> bool:
        return bool(of_kind(items, "edge"))

    def document(self, given: Argument, items: Sequence[Item]) -> Any:
        stated = {item["name"]: str(text) for item in of_kind(items, "node") for text in arguments_of(item)[:1]}
        found = [(item["name"], arguments_of(item)) for item in of_kind(items, "edge")]
        targets = {identifier(text): text for _, parts in found for text in parts[-1:] if type(text) is str}

        def concept(name: str) -> str:
            if name in stated:
                return stated[name]
            # A model may leave the text out: then a target with that name shows how the concept is spelled.
            spelled = targets.get(name)
            return spelled if spelled is not None and spelled not in stated.values() else words_of(name)

        def part(written: Any) -> Any:
            return concept(written.removeprefix("self.")) if isinstance(written, Bare) else written

        return {"edges": [[concept(name), *map(part, parts)] for name, parts in found]}
