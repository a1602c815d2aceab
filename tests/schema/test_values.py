"""Two values are equal when a person would say so, and only then."""

import json

import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given
from hypothesis import strategies as st

from cocogen_tasks import Example
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.schema.benchmark import SchemaBenchmark
from cocogen_tasks.benchmarks.schema.definition import schema_of
from cocogen_tasks.core.shapes import NUMBER, TEXT, object_of
from cocogen_tasks.formats import DocumentFormat, notations
from cocogen_tasks.formats.reading.amounts import amount_in

REAL, EITHER = {"type": "number"}, {"type": ["integer", "number", "string"]}
MOMENT, TIME, DATE = (TEXT | {"format": kind} for kind in ("date-time", "time", "date"))
WRITTEN = {
    "json": lambda text: json.dumps({"value": text, "by": "Al"}),
    "yaml": lambda text: f"value: {json.dumps(text)}\nby: Al",
    "xml": lambda text: f"<output><value>{text}</value><by>Al</by></output>",
    "code": lambda text: f"output = Answer(value={text!r}, by='Al')",
    "text": lambda text: f"Value: {text}\nBy: Al",
}


def scored(schema, gold, text, notation="json"):
    benchmark = SchemaBenchmark(schema_of(schema)[0])
    reading = DocumentFormat(benchmark.codec, notations.built_in()[notation]).read("?", text)
    if reading.structure is None:
        return None, reading.flags
    measured = benchmark.measure_reading(Example("0", "?", gold), reading, Rules())[1]
    return measured.statistics, {*reading.flags, *measured.flags}


def one(field, gold, answer, notation="json"):
    schema = {"type": "object", "properties": {"value": field, "by": TEXT}}
    return scored(schema, {"by": "Al"} | ({} if gold is None else {"value": gold}), WRITTEN[notation](answer), notation)


@pytest.mark.parametrize("notation", WRITTEN)
@pytest.mark.parametrize(
    ("field", "gold", "answer"),
    [
        (EITHER, 63418, "63,418"),
        ({"type": ["integer", "string"]}, "63,418", "63 418"),
        (EITHER, 1200.5, "US$1,200.50"),
        ({}, 1200, "1,200"),
        (REAL, -310.2, "$(310.20)"),
        (REAL, 9.9, "Rs. 9.90"),
        (REAL, 1250.5, "1 250,50 zł"),
        (REAL, 1234.5, "\u0661\u066c\u0662\u0663\u0664\u066b\u0665"),
        (NUMBER, 42, "\u09ea\u09e8"),
        (MOMENT, "2027-07-01T08:00:00Z", "1 July 2027, 10:00 UTC+2"),
        (MOMENT, "2027-07-01T15:00:00Z", "2027-07-01 10:00 GMT-5"),
        (MOMENT, "2027-01-01T18:00:00Z", "Jan 1, 2027 10:00 AM PST"),
        (MOMENT, "2027-07-01T08:00:00Z", "2027-07-01 10:00 (Europe/Paris)"),
        (TIME, "10:00:00+05:30", "10am UTC+05:30"),
        (DATE, "2027-05-01", "May 1, 2027"),
        (TEXT, 'a "b" - c', "a \u201cb\u201d \u2013 c"),
        (TEXT, "10^6 m2 of CO2", "10\u2076 m\u00b2 of CO\u2082"),
        (TEXT, "1 1/2 cups", "1\u00bd cups"),
        (TEXT, None, "Not specified"),
        (REAL, None, "N/A"),
        (DATE, None, "unknown"),
        ({"enum": ["a", "b"]}, None, "n/a"),
        ({"enum": ["card_lost", "b"]}, "card_lost", "Card lost"),
    ],
)
def test_what_a_person_calls_equal_is_right_and_flagged(notation, field, gold, answer):
    statistics, flags = one(field, gold, answer, notation)
    assert (statistics["field_f1"], statistics["exact"]) == (1, 1)
    assert flags & {"repaired", "respelled", "word_for_nothing"}


@pytest.mark.parametrize(
    ("field", "gold", "answer"),
    [
        (EITHER, 123, "INV123"),
        (EITHER, 12, "1,2"),
        (EITHER, "$5", "\u20ac5"),
        ({"type": ["integer", "string"]}, 7, "007"),
        ({}, "1.1", "1.10"),
        (TEXT, "1200", "1,200"),
        (REAL, 5, "5K"),
        (REAL, 310.2, "(310.20)"),
        (REAL, 106, "10\u2076"),
        (MOMENT, "2027-07-01T12:00:00Z", "2027-07-01 10:00 UTC+2"),
        (MOMENT, "2027-07-01T10:00:00", "2027-07-01 10:00 PST"),
        (MOMENT, "2027-07-01T10:00:00", "2027-07-01 10:00 XYZT"),
        (MOMENT, "2027-07-01T08:00:00Z", "2027-07-01 10:00 IST"),
        (DATE, "2027-01-02", "01/02/2027"),
        (DATE, "2027-03-01", "March 2027"),
        (TEXT, "106", "10\u2076"),
        (TEXT, "11/2", "1\u00bd"),
        (TEXT, "5 MW", "5 mW"),
        (TEXT, "MPa", "mPa"),
        ({"enum": ["Mb", "MB"]}, "MB", "Mb"),
        ({"enum": ["C", "C-"]}, "C", "C-"),
        ({"enum": ["none", "some"]}, None, "none"),
        (TEXT, "NA", ""),
        (TEXT, "red", "n/a"),
    ],
)
def test_and_only_that(field, gold, answer):
    assert one(field, gold, answer)[0]["field_f1"] < 1


@pytest.mark.parametrize(
    ("field", "gold", "answer"),
    [(TEXT, "5 mW", "5 mw"), (TEXT, "Boston, MA", "boston, ma"), (TEXT, "NA", "na"), (EITHER, 4.5, "4.50")],
)
def test_case_and_a_plain_number_take_no_leniency(field, gold, answer):
    statistics, flags = one(field, gold, answer)
    assert (statistics["field_f1"], flags) == (1, set())


@given(
    st.decimals(-(10**9), 10**9, places=2),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "pt_BR", "ms_MY", "sv_SE"]),
)
def test_amounts_as_the_worlds_locales_write_them(number, locale):
    for currency in ("USD", "EUR", "MYR", "INR", "SEK", "CAD", "GBP"):
        assert amount_in(format_currency(number, currency, locale=locale)).value == number
    assert amount_in(format_decimal(number, "#,##0.00", locale=locale)).value == number


@pytest.mark.parametrize(
    ("notation", "text"),
    [
        ("json", '{"value": 60.30}'),
        ("json", 'Here: {"value": 60.30,}'),
        ("tool", '{"name": "answer", "arguments": "{\\"value\\": 60.30}"}'),
        ("yaml", "value: 60.30"),
        ("code", "# \u00e9\noutput = Answer(value=60.30)"),
    ],
)
def test_a_bare_number_in_a_field_of_text_keeps_its_digits(notation, text):
    assert scored(object_of(value=TEXT), {"value": "60.30"}, text, notation)[0]["field_f1"] == 1
    assert scored(object_of(value=TEXT), {"value": "60.3"}, text, notation)[0]["field_f1"] == 0
    assert scored(object_of(value=REAL), {"value": 60.3}, text, notation)[0]["field_f1"] == 1


INTENT = object_of(intent={"enum": ["card_lost", "top_up"]})


@pytest.mark.parametrize("notation", notations.built_in())
@pytest.mark.parametrize(
    ("schema", "text", "label"),
    [
        *((INTENT, text, "top_up") for text in (" top_up\n", '"top_up"', "**Top up**.", "top_up\n# END", "top_up END")),
        (INTENT, "<think>Not card_lost.</think>\nLabel: top_up", "top_up"),
        (INTENT, "top_up\n\nThe customer wants to add money.", "top_up"),
        (object_of(city=TEXT), "New York", "New York"),
        (object_of(stars=NUMBER), "4", 4),
        (object_of(spam={"type": "boolean"}), "Yes.", True),
    ],
)
def test_a_bare_label_answers_a_schema_of_one_field(notation, schema, text, label):
    statistics, flags = scored(schema, dict.fromkeys(schema["properties"], label), text, notation)
    assert (statistics["field_f1"], statistics["valid"], flags) == (1, 0, {"repaired"})


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        (INTENT, "It is card_lost or top_up"),
        (INTENT, "The choices are:\ncard_lost\ntop_up"),
        (object_of(city=TEXT), "I cannot tell."),
        (object_of(stars=NUMBER), "many"),
        (object_of(city=TEXT, land=TEXT), "Paris"),
    ],
)
def test_a_sentence_is_no_label(schema, text):
    assert scored(schema, {}, text)[0] is None
