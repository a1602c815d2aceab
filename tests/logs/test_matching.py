"""Which row each line of a log is about."""

import json
import random

import pytest

from cocogen_tasks.runs.logs.matching import shift_of

PLANTS = ["sage", "thyme", "mint", "dill", "rue", "basil", "chives", "fennel", "lovage", "sorrel"]
ROWS = [
    {"input": f"Send {at + 2} pots of {plant}.", "output": {"plant": plant, "pots": at + 2}}
    for at, plant in enumerate(PLANTS)
]
TEMPLATES = {
    "around": "Take this down.\n<order>\n{}\n</order>\nAnswer as JSON.",
    "after": "{}\n\nAs JSON, please.",
    "with a row as its shot": f"Order: {ROWS[0]['input']}\nAnswer: sage\n\nOrder: {{}}\nAnswer:",
}


def chat(text):
    return [{"role": "system", "content": "Be exact."}, {"role": "user", "content": text}]


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("first_id", [None, 1, 1000])
def test_an_input_inside_a_template(scored, caplog, template, first_id):
    stranger = {"input": "Send 1 pot of clover.", "output": {}}
    lines = [
        {"id": first_id and first_id + at, "messages": chat(TEMPLATES[template].format(row["input"]))}
        | {"output": row["output"]}
        for at, row in enumerate([*ROWS, stranger])
    ]
    rows = [row | {"id": 1000 + at} for at, row in enumerate(ROWS)] if first_id == 1000 else ROWS
    assert scored(lines[::-1], rows=rows).exact.tolist() == [1] * 10
    assert "1 rows have no gold" in caplog.text


def test_an_input_of_several_fields_inside_a_template(scored):
    rows = [{"subject": "Order", "body": row["input"], "output": row["output"]} for row in ROWS]
    lines = [{"prompt": f"Subject: Order\n\n{row['body']}\n--", "output": row["output"]} for row in rows]
    assert scored(lines[::-1], "--input-field", "subject,body", rows=rows).exact.tolist() == [1] * 10


def test_ids_count_where_the_prompts_have_no_template(scored):
    for first, text in ((1000, "Ticket {at}"), (0, "{given} Sent at {at}:00.")):
        rows = [row | {"id": first + at} for at, row in enumerate(ROWS)]
        lines = [
            row | {"input": None, "messages": chat(text.format(at=at, given=row["input"]))}
            for at, row in enumerate(rows)
        ]
        assert scored(lines, rows=rows).exact.tolist() == [1] * 10


def test_positions_say_nothing_where_the_inputs_are_others(scored):
    lines = [{"id": at, "input": f"Another text, {at}.", "output": row["output"]} for at, row in enumerate(ROWS)]
    assert "No row of" in scored(lines, rows=ROWS, status=2)


@pytest.mark.parametrize("deleted", [[0], [2], [6], [1, 5]])
def test_positions_that_have_shifted_are_refused_unless_the_inputs_are_there(scored, deleted):
    rows = [row for at, row in enumerate(ROWS) if at not in deleted]
    lines = [{"id": at, "output": row["output"]} for at, row in enumerate(ROWS)]
    assert "have shifted" in scored(lines, rows=rows, status=2)
    assert scored([row | {"id": at} for at, row in enumerate(ROWS)], rows=rows).exact.tolist() == [1] * len(rows)


def test_a_row_that_was_put_in_and_ids_from_one(scored):
    lines = [{"id": at, "output": row["output"]} for at, row in enumerate(ROWS[:3] + ROWS[4:])]
    assert "have shifted" in scored(lines, rows=ROWS, status=2)
    lines = [{"id": at, "output": row["output"]} for at, row in enumerate(ROWS[:3], 1)]
    assert "count from 1" in scored(lines, rows=ROWS[:3], status=2)


def test_positions_that_have_not_shifted_are_taken(scored):
    lines = [{"id": at, "output": row["output"]} for at, row in enumerate(ROWS)]
    assert scored(lines, rows=ROWS[:7]).exact.tolist() == [1] * 7
    assert scored(lines[:4] + lines[5:], rows=ROWS).exact.sum() == 9
    assert scored([line | {"output": ROWS[0]["output"]} for line in lines], rows=ROWS[:8]).exact.sum() == 1


@pytest.mark.parametrize("labels", [2, 5, 77])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_weak_classifier_is_seldom_called_shifted_and_a_shifted_one_is_found(labels, is_sorted):
    dice, false_alarms, found = random.Random(labels), 0, 0
    for trial in range(40):
        golds = [f"label{dice.randrange(labels)}" for _ in range(300)]
        golds = sorted(golds) if is_sorted else golds
        skill = (0, 0.5, 0.9, 0.9)[trial % 4]
        answers = {at: gold if dice.random() < skill else dice.choice(golds) for at, gold in enumerate(golds)}
        false_alarms += bool(shift_of(answers, dict(enumerate(golds[:-1]))))
        found += skill == 0.9 and bool(shift_of(answers, dict(enumerate(golds[:20] + golds[21:]))))
    assert false_alarms <= 1
    assert is_sorted or found >= 18  # among sorted labels a shift changes next to nothing


@pytest.mark.parametrize("has_ids", [False, True])
def test_a_row_that_the_data_repeats_gets_the_one_answer(scored, has_ids):
    rows = ROWS[:4] + ROWS[1:4] + ROWS[4:]
    once = [row | {"id": at if has_ids else None} for at, row in enumerate(ROWS)]
    assert scored(once, rows=rows).exact.tolist() == [1] * 13
    each = [row | {"id": at + 1 if has_ids else None} for at, row in enumerate(rows)]
    each[4] |= {"output": json.dumps({})}
    assert scored(each, rows=rows).exact.sum() == 12
