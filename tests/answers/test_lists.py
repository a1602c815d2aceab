"""Items that stand apart are one list, a remark is none, and a draft is still no part of its correction."""

import json

import pytest

from cocogen_tasks import Goal, Script
from cocogen_tasks.benchmarks.proscript.formats.code import ScriptCode
from cocogen_tasks.core.calls import schema_of_calls
from cocogen_tasks.core.shapes import NUMBER, TEXT, Shape, object_of
from cocogen_tasks.formats import notations
from tests.support.schemas import format_of

JOB = object_of(task=TEXT, hours=NUMBER) | {"title": "Job"}
JOBS = {"type": "array", "items": JOB}
SCHEMAS = {"at the top": JOBS, "under a name": object_of(jobs=JOBS)}
MOW, PRUNE, RAKE = ({"task": task, "hours": hours} for task, hours in (("mow", 2), ("prune", 3), ("rake", 2)))
GIVEN = "Mow for 2 hours, prune for 3, and rake for 2. Then mow for 5 more."
ITEM = {
    "json": json.dumps,
    "tool": json.dumps,
    "code": lambda job: f"Job(task={job['task']!r}, hours={job['hours']})",
    "yaml": lambda job: f"- task: {job['task']}\n  hours: {job['hours']}",
    "xml": lambda job: f"<item><task>{job['task']}</task><hours>{job['hours']}</hours></item>",
}
everywhere = pytest.mark.parametrize(("notation", "place"), [(one, place) for one in ITEM for place in SCHEMAS])


def read(notation, place, *pieces, given=GIVEN):
    """A piece is prose, an item in a fence of its own, or a whole list in one."""
    form = format_of(SCHEMAS[place], notation)

    def written(piece):
        if isinstance(piece, list):
            return f"```\n{form.target(given, piece if place == 'at the top' else {'jobs': piece}).strip()}\n```"
        return piece if isinstance(piece, str) else f"```\n{ITEM[notation](piece)}\n```"

    reading = form.read(given, "\n".join(map(written, pieces)))
    return reading.structure["jobs"] if isinstance(reading.structure, dict) else reading.structure, reading.flags


@everywhere
@pytest.mark.parametrize(
    ("pieces", "items"),
    [
        (("First the lawn:", MOW, "Next, the roses:", PRUNE, "Finally:", RAKE, "Done."), [MOW, PRUNE, RAKE]),
        ((MOW, RAKE), [MOW, RAKE]),
        (("Zuerst:", MOW, "Und danach noch einmal:", MOW | {"hours": 5}), [MOW, MOW | {"hours": 5}]),
        (([MOW], "And for the roses:", [PRUNE]), [MOW, PRUNE]),
    ],
)
def test_items_in_separate_blocks_are_one_list(notation, place, pieces, items):
    assert read(notation, place, *pieces) == (items, ("repaired",))


@everywhere
@pytest.mark.parametrize(
    ("pieces", "items"),
    [
        ((MOW | {"hours": 9}, "Nein, eher so:", MOW), [MOW]),
        ((PRUNE, "Sorry, I misread that.", MOW), [MOW]),
        (([MOW, PRUNE], "Hmm, let me see.", [MOW, RAKE]), [MOW, RAKE]),
        (([PRUNE], "Wait, that is not it.", [MOW]), [MOW]),
        (([{"task": "dig", "hours": 7}], "Oder besser:", [MOW]), [MOW]),
        ((MOW, "Then:", PRUNE, "All together:", [MOW, PRUNE]), [MOW, PRUNE]),
        (([MOW, PRUNE], "The first of these:", MOW), [MOW, PRUNE]),
        ((MOW, "Then:", PRUNE | {"hours": 8}, "Oops, that should read:", PRUNE), [MOW, PRUNE]),
        (("Each looks like:", {"task": "name", "hours": 0}, "Here:", MOW, "And:", PRUNE), [MOW, PRUNE]),
        ((MOW, "And:", PRUNE, "Another text gave:", {"task": "paint", "hours": 8}), [MOW, PRUNE]),
    ],
)
def test_a_draft_a_quotation_and_an_example_are_not_joined(notation, place, pieces, items):
    assert read(notation, place, *pieces)[0] == items


@pytest.mark.parametrize("place", SCHEMAS)
def test_bare_items_are_joined_where_the_input_says_nothing(place):
    assert read("json", place, MOW, "And:", PRUNE, given="?")[0] == [MOW, PRUNE]
    assert read("json", place, MOW, "Or:", MOW | {"hours": 4}, given="?")[0] == [MOW | {"hours": 4}]


@pytest.mark.parametrize("notation", ["json", "code", "yaml"])
@pytest.mark.parametrize(
    ("item", "answer"), [(JOB, [MOW]), (JOB, []), (TEXT, ["mow"]), (NUMBER, [5]), (NUMBER, [5, 7])]
)
@pytest.mark.parametrize(
    "remark", ["It lies in the range [0, 3], as asked.", "Read it as data['x'].", "See [1].", "With none it is []."]
)
def test_a_list_in_a_remark_never_beats_the_answer(notation, item, answer, remark):
    form = format_of({"type": "array", "items": item}, notation)
    for text in (f"{form.target('?', answer)}\n{remark}", f"{remark}\n{form.target('?', answer)}"):
        assert form.read("?", text).structure == answer


def test_a_list_of_the_wrong_kind_loses_and_a_corrected_one_wins():
    assert read("json", "at the top", [MOW], "Bounds:\n[0, 3]")[0] == [MOW]
    form = format_of({"type": "array", "items": NUMBER}, "json")
    assert form.read("?", "[5, 7]\nSorry, I meant [5, 8].").structure == [5, 8]
    assert form.read("?", "The numbers are [5, 8].").structure == [5, 8]


BAD_VALUES = [
    *("110 / (5.2 ** 2)", "(1 + x) * 3", "10:30", "len(a) - 1", "3 (or so)", "lambda x: x", "<hours>", "NaN"),
    *('"a" + b', "Math.max(1, 2).toFixed(0)", "#3", "http://a.b/c", "x[0]", "5 if a else (6)"),
]


@pytest.mark.parametrize("bad", BAD_VALUES)
@pytest.mark.parametrize(
    ("notation", "text"),
    [
        ("json", '[{"task": "mow", "hours": 2}, {"hours": BAD, "task": "dig"}, {"task": "prune", "hours": 3}]'),
        (
            "json",
            '[\n{"task": "mow", "hours": 2},\n{\n"task": "dig",\n"hours": BAD\n},\n{"task": "prune", "hours": 3}]',
        ),
        ("code", 'Here:\n[Job(task="mow", hours=2), Job(hours=BAD, task="dig"), Job(task="prune", hours=3)]'),
        ("yaml", "- task: mow\n  hours: 2\n- hours: BAD\n  task: dig\n- task: prune\n  hours: 3"),
    ],
)
def test_one_bad_value_costs_only_itself(notation, text, bad):
    reading = format_of(JOBS, notation).read("?", text.replace("BAD", bad))
    first, spoilt, last = reading.structure
    assert (first, spoilt["task"], last, reading.complete) == (MOW, "dig", PRUNE, True)
    assert spoilt.keys() <= {"task", "hours"}


def test_a_bad_item_costs_only_itself():
    form = format_of(object_of(sizes={"type": "array", "items": NUMBER}, by=TEXT), "json")
    read = form.read("?", '{"sizes": [1, 110 / (5 ** 2), 3], "by": "Al"}').structure
    assert read == {"sizes": [1, "110 / (5 ** 2)", 3], "by": "Al"}


ORDER = object_of(who=TEXT, what=TEXT, count=NUMBER, speed={"enum": ["fast", "slow"]}, paid={"type": "boolean"})
OURS = {"who": "Ann Lee", "what": "kettle", "count": 2, "speed": "slow", "paid": False}


@pytest.mark.parametrize("notation", notations.built_in())
@pytest.mark.parametrize(
    ("lead", "later", "wins"),
    [
        ("Zum Vergleich:", OURS | {"who": "Bob Ray", "what": "teapot"}, False),
        ("Like this one:", OURS | {"who": "Bob Ray", "what": "kettle lid", "count": 7}, False),
        ("For example, an urgent one would be:", OURS | {"speed": "fast"}, False),
        ("Besser:", OURS | {"count": 24}, True),
        ("Besser:", OURS | {"what": "water boiler"}, True),
        ("Sorry, the right answer is:", OURS | {"who": "Bob Ray", "what": "teapot"}, True),
    ],
)
def test_another_example_after_the_answer_loses_and_a_correction_wins(notation, lead, later, wins):
    form, given = format_of(ORDER, notation), "Ann Lee wants 2 of the kettle."
    text = f"{form.target(given, OURS)}\n{lead}\n{form.target(given, later)}"
    assert form.read(given, text).structure == (later if wins else OURS)


@pytest.mark.parametrize("notation", ["json", "yaml", "code"])
@pytest.mark.parametrize(
    "document", [{"events": [MOW]}, {"result": MOW}, {"task": "a", "more": [MOW, PRUNE]}, {"b": 1}]
)
def test_a_valid_document_is_never_repaired(notation, document):
    schema = {"type": "object", "properties": JOB["properties"]}
    text = notations.built_in()[notation].write(document, Shape.of({}))
    reading = format_of(schema, notation).read("?", text)
    assert (reading.structure, reading.flags, reading.well_formed) == (document, (), True)
    assert format_of(schema, "json").read("?", f"Sure: {json.dumps(document)} Bye.").structure == document
    call = json.dumps({"name": "answer", "arguments": MOW})
    assert format_of(schema, "json").read("?", call).structure == MOW


AREA = {"name": "geo.area", "description": "", "parameters": object_of(side=NUMBER, unit=TEXT)}


@pytest.mark.parametrize(
    "text",
    [
        """['geo.area(side=3, unit="m")', 'geo.area(side=4, unit="m")']""",
        """["geo.area(side=3, unit='m')", "geo.area(4, 'm')"]""",
        """```python\n[\n  'geo.area(side=3, unit='m')',\n  'geo.area(side=4, unit='m')'\n]\n```""",
        """[geo.area(side=3, unit="m")]\nThe larger one:\n[geo.area(side=4, unit="m")]""",
        """The first:\ngeo.area(side=3, unit="m")\nAnd the second:\ngeo.area(side=4, unit="m")""",
    ],
)
def test_calls_in_quotes_or_in_separate_blocks(text):
    reading = format_of(schema_of_calls([AREA]), "code").read("Squares of 3 m and 4 m?", text)
    calls = [{"name": "geo.area", "arguments": {"side": side, "unit": "m"}} for side in (3, 4)]
    assert (reading.structure, reading.flags, reading.well_formed) == (calls, ("repaired",), False)


@pytest.mark.parametrize("lead", ["Sorry, once more:", "Oder:"])
def test_a_corrected_call_is_not_added_to_its_draft(lead):
    text = f"[geo.area(side=9, unit='m')]\n{lead}\n[geo.area(side=3, unit='m')]"
    calls = format_of(schema_of_calls([AREA]), "code").read("A square of 3 m?", text).structure
    assert [call["arguments"]["side"] for call in calls] == [3]


def test_a_script_keeps_its_steps_whichever_def_line_is_missing():
    form, goal = ScriptCode(), Goal("make tea", 4)
    script = Script(("fill the kettle", "boil it", "steep", "make tea"), ((0, 1), (1, 2), (2, 3)))
    lines = form.target(goal, script).split("\n")
    for missing in (line for line in lines if "def " in line):
        reading = form.read(goal, "\n".join(line for line in lines if line != missing))
        assert reading.structure == script
        assert "repaired" in reading.flags or "relations" in missing
