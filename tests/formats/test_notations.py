"""What holds for every notation, whatever the schema."""

import ast
import json
import xml.etree.ElementTree as ET

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from cocogen_tasks.core.shapes import TEXT, object_of
from cocogen_tasks.formats import notations
from tests.support.schemas import SCHEMAS, TEXTS, documents, format_of

every_notation = pytest.mark.parametrize("notation", notations.built_in())
STANDARD = {"json": json.loads, "tool": json.loads, "yaml": yaml.safe_load, "xml": ET.fromstring, "code": ast.parse}
ITEM = {"title": "Item", **object_of(sku=TEXT, quantity={"type": "integer"})}
ORDER = {"title": "Order", **object_of(customer=TEXT, items={"type": "array", "items": ITEM})}
EXPECTED = {"customer": "R&D <lab>", "items": [{"sku": "010", "quantity": 2}, {"sku": "NO", "quantity": 1}]}


def written(document):
    return json.dumps(document, sort_keys=True)


@every_notation
@settings(max_examples=100)
@given(data=st.data())
def test_any_document_reads_back_whole(notation, data):
    schema = data.draw(SCHEMAS)
    document, text, form = data.draw(documents(schema)), data.draw(TEXTS), format_of(schema, notation)
    target = form.target(text, document)
    STANDARD.get(notation, str)(target.strip())
    assert not any(stop in target for stop in form.stops)
    ast.parse(form.preamble(text))
    for completion in (target, f"Here it is:\n```\n{target}```\nThat is all."):
        reading = form.read(text, completion)
        assert (written(reading.structure), reading.complete, reading.flags) == (written(document), True, ())
    assert form.read(text, target).well_formed


@every_notation
@pytest.mark.parametrize("name", ["answer", "result", "reasoning", "think", "output"])
def test_what_the_schema_names_is_never_wrapping(notation, name):
    for document in ({name: "a", "n": "b"}, {name: {"n": "c"}, "n": "b"}):
        form = format_of(object_of(**{name: TEXT if document[name] == "a" else object_of(n=TEXT), "n": TEXT}), notation)
        reading = form.read("?", f"<think>Let me see.</think>\n{form.target('?', document)}")
        assert (reading.structure, reading.flags) == (document, ())


@pytest.mark.parametrize(
    ("notation", "text", "flags"),
    [
        (
            "yaml",
            "Here is the order:\ncustomer: R&D <lab>\nitems:\n- sku: 010\n  quantity: 2\n- {sku: NO, quantity: 1}",
            (),
        ),
        (
            "yaml",
            "order:\n  customer: >-\n    R&D\n    <lab>\n  items: [{sku: 010, quantity: 2}, {sku: NO, quantity: '1'}]",
            ("repaired",),
        ),
        ("yaml", json.dumps(EXPECTED, indent=2), ()),
        (
            "text",
            "customer: R&D <lab>\nITEMS:\n1. sku: 010\n   quantity: 2\n2. Sku: NO\n   Quantity: 1\n\nNote: all.",
            (),
        ),
        (
            "text",
            "**Customer:** R&D <lab>\n**Items:**\n* Sku: 010\n  Quantity: 2\n* Sku: NO\n  Quantity: 1",
            ("repaired",),
        ),
        (
            "json",
            "{customer: 'R&D <lab>', items: [{sku: 010, quantity: 2.0,}, {'sku': 'NO', 'quantity': '1'}]}",
            ("repaired",),
        ),
        ("tool", json.dumps({"name": "answer", "arguments": json.dumps(EXPECTED)}), ("repaired",)),
        ("code", "a = Item('010', 2)\nb = Item(sku='NO', quantity=1)\norder = Order('R&D <lab>', [a, b])", ()),
        ("code", "Order(customer='R&D <lab>', items=[Item('010', 2), {'sku': 'NO', 'quantity': 1}])", ()),
        (
            "xml",
            '<order><customer>R&D <lab></customer><items><item sku="010" quantity="2"/>'
            "<item><sku><![CDATA[NO]]></sku><quantity> 1 </quantity></item></items></order>",
            ("repaired",),
        ),
        (
            "xml",
            "<customer>R&amp;D &lt;lab></customer><items><sku>010</sku><quantity>2</quantity></items>\n"
            "<items><sku>NO</sku><quantity>1</qty></items>",
            ("repaired",),
        ),
    ],
)
def test_other_spellings(notation, text, flags):
    reading = format_of(ORDER, notation).read("?", text)
    assert (reading.structure, reading.complete, reading.flags) == (EXPECTED, True, flags)


@every_notation
def test_a_valid_text_that_breaks_the_schema_is_parsed_and_not_well_formed(notation):
    form = format_of(ORDER, notation)
    reading = form.read("?", form.target("?", {"customer": "a", "items": [{"sku": "b", "quantity": "many"}]}))
    assert (reading.structure["items"], reading.flags, reading.well_formed) == (
        [{"sku": "b", "quantity": "many"}],
        (),
        False,
    )


@pytest.mark.parametrize(
    ("notation", "text"),
    [
        ("yaml", "customer: !!python/object/apply:os.mkdir [{path}]"),
        ("code", "output = Order(customer=__import__('os').mkdir('{path}'))"),
        ("xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "{path}">]><output><customer>&e;</customer></output>'),
    ],
)
def test_nothing_is_run_or_fetched(notation, text, tmp_path):
    reading = format_of(ORDER, notation).read("?", text.replace("{path}", str(tmp_path / "made")))
    assert not list(tmp_path.iterdir())
    assert not reading.well_formed
