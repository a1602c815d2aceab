"""A valid document is never misread. Every writer here is another library's."""

import ast
import json
import pprint
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cocogen_tasks.core.shapes import TEXT, object_of
from tests.support.schemas import AWKWARD, format_of

MARKS = [
    *AWKWARD,
    *(
        "<s>10</s>",
        "</s>",
        "<think>a</think>",
        "<answer>b</answer>",
        "<|im_end|>",
        "<end_of_turn>",
        "[THINK]",
        "[/THINK]",
    ),
    *(
        "assistantfinal",
        "<|channel|>final<|message|>",
        "\n# END\n",
        "\n```\n",
        "```json\n{}\n```",
        "\nInput: x\nOutput:",
    ),
    *("\n# Input\n", "\nclass A:", "> quoted", "\\boxed{1}", "$x$", '{"title": "x"}', "output = 1", "<title>", "'''"),
]
ITEM = object_of(name=TEXT, count={"type": "integer"})
SCHEMA = object_of(
    title=TEXT, price={"type": "number"}, paid={"type": "boolean"}, items={"type": "array", "items": ITEM}
)


def documents(texts):
    item = st.fixed_dictionaries({"name": texts, "count": st.integers(-(10**9), 10**9)})
    price = st.floats(allow_nan=False, allow_infinity=False)
    return st.fixed_dictionaries(
        {"title": texts, "price": price, "paid": st.booleans(), "items": st.lists(item, max_size=2)}
    )


TEXTS = st.lists(st.sampled_from(MARKS) | st.text("ab ", max_size=3), max_size=4).map("".join)


def as_xml(document):
    def fill(element, value):
        if isinstance(value, dict | list):
            for name, member in value.items() if isinstance(value, dict) else (("item", one) for one in value):
                fill(ElementTree.SubElement(element, name), member)
        else:
            element.text = value if isinstance(value, str) else json.dumps(value)

    fill(root := ElementTree.Element("output"), document)
    return ElementTree.tostring(root, encoding="unicode")


def as_calls(document):
    def call(name, members):
        keywords = [
            ast.keyword(key, one if isinstance(one, ast.AST) else ast.Constant(one)) for key, one in members.items()
        ]
        return ast.Call(ast.Name(name), [], keywords)

    items = ast.List([call("Item", item) for item in document["items"]])
    return f"output = {ast.unparse(call('Answer', document | {'items': items}))}"


def dumper(**options):
    return lambda document: yaml.safe_dump(document, sort_keys=False, **options)


WRITERS = {
    "json": json.dumps,
    "json indented": lambda document: json.dumps(document, indent=2, ensure_ascii=False),
    "tool": lambda document: json.dumps(document, separators=(",", ":"), sort_keys=True),
    "yaml": dumper(),
    "yaml flow": dumper(default_flow_style=True, width=20),
    "yaml literal": dumper(default_style="|"),
    "yaml folded": dumper(default_style=">", width=20),
    "yaml quoted": dumper(default_style="'", explicit_start=True),
    "yaml canonical": dumper(canonical=True),
    "xml": as_xml,
    "code repr": lambda document: f"output = {document!r}",
    "code pprint": lambda document: f"output = {pprint.pformat(document, width=20)}",
    "code calls": as_calls,
}


@pytest.mark.parametrize("writer", WRITERS)
@given(data=st.data())
def test_another_librarys_document_is_read_as_its_parser_reads_it(writer, data):
    notation = writer.split()[0]
    texts = TEXTS.filter(lambda text: "\x00" not in text) if notation == "xml" else TEXTS
    document = data.draw(documents(texts))
    wrapping = data.draw(st.sampled_from(["{}", "\n{}\n# END", "````\n{}\n````", "<think>Hm.</think>\n{}"]))
    text = WRITERS[writer](document)
    reading = format_of(SCHEMA, notation).read(
        "?", wrapping.replace("{}", text.removesuffix("\n") + "\n" * text.endswith("\n"))
    )
    assert (reading.structure, reading.well_formed, reading.flags) == (document, True, ())


@pytest.mark.parametrize(
    "spelling", ["'''Tea'''", '"T" "ea"', "r'Tea'", "u'Tea'", "('Te'\n 'a')", "f'Tea'", "'\\x54ea'", "'T' + 'ea'"]
)
@pytest.mark.parametrize("wrapping", ["{}", "Here you are:\n\n{}\n\nAnything else?"])
def test_pythons_values_come_from_its_syntax_tree(spelling, wrapping):
    text = wrapping.format(f"output = Answer(title={spelling}, count=0x1_0)")
    schema = object_of(title=TEXT, count={"type": "integer"})
    assert format_of(schema, "code").read("?", text).structure == {"title": "Tea", "count": 16}
