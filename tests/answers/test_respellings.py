import pytest

from cocogen_tasks import Argument, Goal, Paragraph
from cocogen_tasks.formats.reading.texts import ends_in_a_loop
from tests.support.tasks import setup

GOAL, PARAGRAPH = Goal("c", 3, ("a", "b", "c")), Paragraph(("It melts.",), ("ice",))
TRIPLES = (("a", "causes", "b"), ("b", "is a", "c"))


def read(task, given, text):
    return setup(f"cocogen_{task}").format.read(given, text).structure


@pytest.mark.parametrize(
    "edges",
    [
        ("step1 → step0", "step0 → step2"),
        ("Step 1 -> Step 0", "STEP0->step2"),
        ("step_1 --> step_0", "step_0 => step_2"),
        ("1 -> 0", "0 -> 2"),
        ("step1 -> step0 -> step2",),
        ("step1 -> step0, step0 -> step2",),
    ],
)
def test_edges(edges):
    texts = {
        "": f"return {list(edges)}",
        "_text": f"Output = {'; '.join(edges)}",
        "_dot": "".join(f"{edge};\n" for edge in edges) + "}",
    }
    assert {read(f"proscript_edges{form}", GOAL, text).edges for form, text in texts.items()} == {((1, 0), (0, 2))}


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("", 'return [\n("step1", "step0"),\n("step0", "step2"),\n]'),
        ("_networkx", "graph.add_edges_from([(step1, step0), (step0, step2)])"),
    ],
)
def test_edges_as_pairs(form, text):
    assert read(f"proscript_edges{form}", GOAL, text).edges == ((1, 0), (0, 2))


@pytest.mark.parametrize(
    "graph",
    [
        "(a; causes; b) (b; is a; c)",
        "(a; causes; b), (b; is a; c).",
        "(a;causes;b)(b;is a;c)",
        "( a ; causes ; b )( b ; is a ; c )",
    ],
)
def test_graph_strings(graph):
    given = Argument("x", "y", "support")
    assert read("explagraphs", given, f'self.graph = "{graph}"').edges == TRIPLES
    assert read("explagraphs_text", given, f"Output: {graph}").edges == TRIPLES


def test_named_arguments():
    calls = 'add_edge("a", relation="causes", target="b")\nadd_edge("b", "is a", "c")\n'
    assert read("explagraphs_add_edge", Argument("x", "y", "support"), calls).edges == TRIPLES


@pytest.mark.parametrize(
    ("code", "text", "place"),
    [
        ("'glass'", "ice is located in glass.", "glass"),
        ('"glass"', "- The ice is on glass", "glass"),
        ('"unknown"', "ice is located at an unknown location", "?"),
        ("UNK", "**Ice**: location is unknown.", "?"),
        ('"None"', "ice doesn't exist", None),
        ("null", "ice no longer exists.", None),
    ],
)
def test_places(code, text, place):
    as_code = f'def init():\n state_0 = "tray"\ndef melts():\n state_0 = {code}'
    as_text = f"Question 0:\nice is located at tray\nQuestion 1:\n{text}"
    assert read("propara", PARAGRAPH, as_code).places == (("tray", place),)
    assert read("propara_text", PARAGRAPH, as_text).places == (("tray", place),)


@pytest.mark.parametrize(
    ("text", "loops"),
    [
        ("; ".join(f"step{n} -> step{n + 1}" for n in range(70)), True),
        ("; ".join(f"step{n} -> step{n + 1}" for n in range(12)), False),
        ("Wait, let me check the order again. " * 5, True),
        ("".join(f'add_edge("{"abcab"[n * n % 5]}", "causes", "rain")\n' for n in range(20)), True),
        ("".join(f'add_edge("node {n}", "causes", "rain")\n' for n in range(20)), False),
    ],
)
def test_loops(text, loops):
    assert ends_in_a_loop(text) == loops
