"""Of several readings of an answer, the one that the schema allows wins."""

import json

import pytest
import yaml

from cocogen_tasks.core.shapes import TEXT, object_of
from cocogen_tasks.scoring.scorer import flags_of
from tests.support.schemas import format_of

WHOLE = {"type": "integer"}
PART = object_of(part=TEXT, count=WHOLE)
PARTS = [{"part": "bolt", "count": 4}, {"part": "nut", "count": 2}]
JOB = object_of(name=TEXT, type=TEXT, parts={"type": "array", "items": PART})
DONE = {"name": "Shelf", "type": "repair", "parts": PARTS}
LIST = object_of(parts={"type": "array", "items": PART})
WRITE = {
    "json": json.dumps,
    "tool": json.dumps,
    "yaml": lambda value: yaml.safe_dump(json.loads(json.dumps(value))),
    "code": lambda value: f"output = {value!r}",
}


def read(schema, notation, text, given="?"):
    reading = format_of(schema, notation).read(given, text)
    assert not (reading.well_formed and reading.flags)
    return reading.structure, flags_of(reading)


@pytest.mark.parametrize("notation", WRITE)
@pytest.mark.parametrize(
    "written",
    [
        {"name": "answer", "arguments": DONE},
        {"name": "answer", "parameters": DONE},
        [{"name": "answer", "arguments": json.dumps(DONE)}],
        {
            "tool_calls": [
                {"id": "a", "type": "function", "function": {"name": "answer", "arguments": json.dumps(DONE)}}
            ]
        },
        {"type": "tool_use", "name": "answer", "input": DONE},
        {"type": "object", "title": "Job", "properties": DONE},
        DONE | {"parts": json.dumps(PARTS)},
        DONE | {"parts": list(map(json.dumps, PARTS))},
    ],
)
def test_an_envelope_and_a_value_written_as_a_string(notation, written):
    assert read(JOB, notation, WRITE[notation](written)) == (DONE, ["repaired"])


@pytest.mark.parametrize("notation", WRITE)
def test_members_that_only_look_like_an_envelope_are_the_answer(notation):
    schema, call = (
        object_of(name=TEXT, arguments=object_of(name=TEXT)),
        {"name": "a", "arguments": {"name": '{"b": 1}'}},
    )
    assert read(schema, notation, WRITE[notation](call)) == (call, [])


@pytest.mark.parametrize("notation", WRITE)
def test_an_echoed_schema_is_no_answer(notation):
    echo = WRITE[notation](JOB)
    text = f"The schema is:\n{echo}\nSo the answer is:\n{WRITE[notation](DONE)}\nIt follows:\n{echo}"
    assert read(JOB, notation, text)[0] == DONE


@pytest.mark.parametrize(
    ("notation", "text"),
    [
        *((name, "\n".join(map(json.dumps, PARTS))) for name in ("json", "tool")),
        *((name, "\n".join(json.dumps({"parts": [one]}) for one in PARTS)) for name in ("json", "tool")),
        (
            "tool",
            "".join(f"<tool_call>{json.dumps({'name': 'answer', 'arguments': one})}</tool_call>" for one in PARTS),
        ),
        ("yaml", yaml.safe_dump(PARTS)),
        ("code", 'Part(part="bolt", count=4)\nPart(part="nut", count=2)'),
        ("code", '[order_part(part="bolt", count=4), order_part(part="nut", count=2)]'),
        ("xml", "<item><part>bolt</part><count>4</count></item>\n<item><part>nut</part><count>2</count></item>"),
        ("xml", f"<output><parts>{json.dumps(PARTS)}</parts></output>"),
        ("text", f"Parts: {json.dumps(PARTS)}"),
    ],
)
def test_items_without_their_list(notation, text):
    structure, flags = read(LIST, notation, text)
    assert structure == {"parts": PARTS}
    assert set(flags) <= {"repaired"}


NUMBERS = {
    "json": '{{"sum": "{}", "by": "Al"}}',
    "yaml": "sum: {}\nby: Al",
    "text": "Sum: {}\nBy: Al",
    "xml": "<output><sum>{}</sum><by>Al</by></output>",
    "code": 'output = Answer(sum="{}", by="Al")',
}
BILL = object_of(sum={"type": "number"}, by=TEXT)


@pytest.mark.parametrize("notation", NUMBERS)
@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("$7,310.25", 7310.25),
        ("7.310,25 EUR", 7310.25),
        ("7 310", 7310),
        ("1,234", 1234),
        ("-£5", -5),
        ("12,34,567", 1234567),
    ],
)
def test_numbers_as_people_write_them(notation, written, value):
    assert read(BILL, notation, NUMBERS[notation].format(written)) == ({"sum": value, "by": "Al"}, ["repaired"])


@pytest.mark.parametrize("notation", NUMBERS)
def test_a_comma_is_not_guessed_where_the_input_has_decimal_commas(notation):
    structure, flags = read(BILL, notation, NUMBERS[notation].format("1,234"), "Es wiegt 0,5 kg und dann 1,234 kg.")
    assert (structure["sum"], flags) == ("1,234", ["ambiguous_number"])


@pytest.mark.parametrize("notation", [*WRITE, "xml", "text"])
def test_an_example_that_is_quoted_after_the_answer_loses(notation):
    form, other = format_of(JOB, notation), {"name": "Door", "type": "new", "parts": PARTS[:1]}
    text = f"{form.target('?', DONE)}\nCompare the earlier example, which was:\n{form.target('?', other)}"
    assert read(JOB, notation, text, "Repair the shelf: bolt, nut.")[0] == DONE
    corrected = f"{form.target('?', other)}\nWait, that is wrong. The right answer is:\n{form.target('?', DONE)}"
    assert read(JOB, notation, corrected, "Repair the shelf: bolt, nut.")[0] == DONE


@pytest.mark.parametrize("notation", [*WRITE, "xml", "text"])
@pytest.mark.parametrize(
    ("text", "is_cut"), [("I am sorry, but I cannot help", False), ("lookup(42)", False), ("Here (", True)]
)
def test_only_what_was_cut_is_called_cut_off(notation, text, is_cut):
    assert ("cut_off" in read(JOB, notation, text)[1]) == is_cut
